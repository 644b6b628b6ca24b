// The operators that stand for a whole formula, and the parts that exporters spell such formulas with.
#pragma once

#include <cstdint>
#include <limits>

#include "graph/model.h"

namespace sw {

/// Of the elements of input 0. That of `Power` is input 1, which broadcasts.
enum class RealFunction : uint8_t { Other, Negation, Reciprocal, SquareRoot, Power, Erf, Tanh, Sigmoid };

/// `min(max(slope*x + offset, low), high)`
struct Ramp {
  ValueId x;
  double slope = 1;
  double offset = 0;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

/// Of input 0. The result may or may not keep the axes.
struct Summation {
  Ints axes;  ///< Rising, and not negative.
  bool averages = false;
  bool squares = false;  ///< Each element first.
};

enum class Activation : uint8_t { Gelu, TanhGelu, HardSwish, Swish };

/// `(x - mean)/sqrt(variance + epsilon)*scale + bias`
struct Normalization {
  enum class Kind : uint8_t {
    Layer,           ///< Over the axes from `axis` on, whose shape the scale and the bias have.
    RootMeanSquare,  ///< The same about 0, and with no bias.
    Instance,        ///< Over the axes from 2 on. The scale and the bias have an element for each index of axis 1.
    Group,           ///< The same over each of `groups` equal parts of axis 1.
  };

  Kind kind = Kind::Layer;
  int axis = 1;  ///< Not negative.
  int64_t groups = 1;
  float epsilon = 0;
  ValueId scale;
  ValueId bias;  ///< May be none.
};

/// Turns pairs of elements on the last axis. The data is `[batch, heads, tokens, width]`, or
/// `[batch, tokens, heads*width]`, and both tables are `[batch, tokens, width/2]`.
struct Rotation {
  ValueId cosines;
  ValueId sines;
  bool is_interleaved = false;  ///< Neighbours are paired, and not the two halves.
  int64_t heads = 0;            ///< For data of rank 3.
};

/// How an axis of channels holds square blocks of pixels.
enum class BlockOrder : uint8_t { BlockFirst, ChannelFirst };

}  // namespace sw
