#ifndef TILEJIT_EXAMPLES_LLAMA_QUANTIZED_H
#define TILEJIT_EXAMPLES_LLAMA_QUANTIZED_H

#include "Kernels.h"
#include "tilejit/Weights.h"

/// A matrix of bf16, rounded to 4 bits and packed in the host's memory.
class Quantized {
public:
  explicit Quantized(const tilejit::View &matrix);
  Quantized(const Quantized &) = delete;

  tilejit::PackedWeights packed;

private:
  void addRows(const tilejit::View &matrix, int64_t first, int64_t count);

  std::vector<uint32_t> words;
  std::vector<uint32_t> groups;
};

#endif // TILEJIT_EXAMPLES_LLAMA_QUANTIZED_H
