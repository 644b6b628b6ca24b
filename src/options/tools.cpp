#include "options/tools.h"

#include "options/atc.h"
#include "options/trtexec.h"
#include "support/error.h"

namespace sw {

FlagEmitter emitter_for(std::string_view tool) {
  if (tool == "trtexec") return emit_trtexec_flags;
  if (tool == "atc") return emit_atc_flags;
  throw InputError(format("--emit takes trtexec or atc, not {}", quote(tool)));
}

GearEmitter gear_emitter_for(std::string_view tool) {
  return emitter_for(tool) == emit_atc_flags ? emit_atc_gears : emit_trtexec_gears;
}

}  // namespace sw
