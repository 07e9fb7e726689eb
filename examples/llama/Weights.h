#ifndef TILEJIT_EXAMPLES_LLAMA_WEIGHTS_H
#define TILEJIT_EXAMPLES_LLAMA_WEIGHTS_H

#include "Checkpoint.h"
#include "Config.h"
#include "tilejit/Weights.h"

using Matrix = std::variant<tilejit::View, tilejit::PackedWeights>;

struct Layer {
  tilejit::View attentionNorm;
  /// Of the queries, keys and values, one after another.
  Matrix projection;
  Matrix output;
  tilejit::View mlpNorm;
  /// Of the gate, and then of what it multiplies.
  Matrix up;
  Matrix down;
};

/// A model's weights on a device.
struct Weights {
  /// With no checkpoint they are random, and the same on every device. With 4
  /// bits, each 128 weights of a layer's row share a scale.
  Weights(const tilejit::Device &device, const Config &config,
          const Checkpoint *checkpoint, int bits);

  Arena arena;
  tilejit::View embeddings;
  std::vector<Layer> layers;
  tilejit::View norm;
  Matrix head;
};

#endif // TILEJIT_EXAMPLES_LLAMA_WEIGHTS_H
