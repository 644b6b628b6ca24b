#include "cli/trtexec_line.h"

#include <algorithm>
#include <array>
#include <map>
#include <string_view>

#include "support/error.h"
#include "support/spelling.h"
#include "support/text.h"

namespace sw::cli {
namespace {

constexpr std::array<std::string_view, 3> kProfileFlags = {"--minShapes", "--optShapes", "--maxShapes"};

std::string_view flag_of(std::string_view argument) { return argument.substr(0, argument.find('=')); }
std::string value_of(std::string_view argument) {
  return std::string(argument.substr(std::min(argument.size(), flag_of(argument).size() + 1)));
}

bool is_program(std::string_view argument) {
  const std::string_view name = argument.substr(argument.find_last_of("/\\") + 1);
  return !argument.starts_with('-') && (name == "trtexec" || name == "trtexec.exe");
}

bool is_profile_flag(std::string_view flag) { return std::ranges::count(kProfileFlags, flag) > 0; }

/// Listed, so that a misspelt shape flag is still an error and not a verdict on other sizes.
bool says_nothing_of_sizes(std::string_view flag) {
  constexpr std::string_view kFlags =
      " allocationStrategy allowGPUFallback allowWeightStreaming avgRuns avgTiming best bf16 buildDLAStandalone"
      " builderOptimizationLevel buildOnly calib calibProfile consistency device directIO dumpLayerInfo"
      " dumpOptimizationProfile dumpOutput dumpProfile dumpRawBindingsToFile dumpRefit duration dynamicPlugins"
      " errorOnTimingCacheMiss excludeLeanRuntime explicitBatch exportLayerInfo exportOutput exportProfile exportTimes"
      " exposeDMA fp16 fp8 getPlanVersionOnly hardwareCompatibilityLevel heuristic idleTime ignoreParsedPluginLibs"
      " infStreams inputIOFormats int4 int8 iterations l2LimitForTiling layerDeviceTypes layerOutputTypes"
      " layerPrecisions leanDLLPath loadEngine loadInputs markDebug maxAuxStreams maxShapesCalib maxTactics memPoolSize"
      " minShapesCalib minTiming monitorMemory noBuilderCache noCompilationCache noDataTransfers noTF32 nvtxMode"
      " optShapesCalib outputIOFormats percentile persistentCacheRatio pi pluginInstanceNorm plugins"
      " precisionConstraints preview profilingVerbosity refit restricted runtimePlatform safe saveDebugTensors"
      " saveEngine separateProfileRun setPluginsToSerialize skipInference sleepTime sparsity staticPlugins streams"
      " strictTypes stripAllWeights stripWeights stronglyTyped tacticSources tempdir tempfileControls threads"
      " tilingOptimizationLevel timeDeserialize timeRefit timingCacheFile useCudaGraph useDLACore useManagedMemory"
      " useProfile useRuntime useSpinWait vc verbose versionCompatible warmUp weightless weightStreamingBudget"
      " workspace ";
  return flag.starts_with("--") && kFlags.find(format(" {} ", flag.substr(2))) != std::string_view::npos;
}

using Profile = std::map<std::string, std::string, std::less<>>;

/// A flag that a profile lacks takes another's shapes, as in trtexec.
std::string shapes_of(const Profile& profile, std::string_view flag) {
  for (const std::string_view source : {flag, kProfileFlags[1], kProfileFlags[2], kProfileFlags[0]})
    if (const auto found = profile.find(source); found != profile.end()) return found->second;
  throw InputError("a --profile=N must be followed by its shapes");
}

}  // namespace

std::vector<std::string> without_trtexec_flags(std::vector<std::string> arguments) {
  const auto is_sign = [](const std::string& argument) {
    const std::string_view flag = flag_of(argument);
    return flag == "--onnx" || flag == "--shapes" || is_profile_flag(flag);
  };
  if (std::ranges::none_of(arguments, is_sign)) return arguments;

  std::vector<std::string> kept;
  std::vector<Profile> profiles;
  for (const std::string& argument : arguments) {
    const std::string_view flag = flag_of(argument);
    const std::string value = value_of(argument);
    if (flag == "--onnx") {
      if (!value.empty()) kept.push_back(value);
    } else if (flag == "--profile" && to_integer(value)) {
      profiles.emplace_back();
    } else if (!profiles.empty() && is_profile_flag(flag) && !value.empty()) {
      if (!profiles.back().emplace(flag, value).second) throw InputError(format("one profile has {} twice", flag));
    } else if (!is_program(argument) && !says_nothing_of_sizes(flag)) {
      kept.push_back(argument);
    }
  }
  if (profiles.empty()) return kept;
  for (const std::string_view flag : kProfileFlags)
    kept.push_back(
        format("{}={}", flag, join(profiles, ";", [&](const Profile& each) { return shapes_of(each, flag); })));
  return kept;
}

}  // namespace sw::cli
