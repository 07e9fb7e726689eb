#ifndef TILEJIT_EXAMPLES_LLAMA_MODEL_H
#define TILEJIT_EXAMPLES_LLAMA_MODEL_H

#include "Pass.h"
#include "Weights.h"
#include "tilejit/Attention.h"

using Tokens = std::vector<int32_t>;

/// A batch of sequences, and the passes that extend each by a token. All that
/// changes from step to step is on the device.
class Model {
public:
  Model(const tilejit::Device &device, const Config &config,
        const Weights &weights, const std::vector<Tokens> &prompts,
        int64_t newTokens, bool keepsLogits);

  /// Reads the prompts, and picks the first new tokens.
  Pass prefill;
  Pass decode;

  std::vector<Tokens> readNewTokens() const;
  /// With `keepsLogits`: a row for each token of the prompts.
  std::vector<float> readPromptLogits() const {
    return arena.download<float>(promptLogits);
  }
  /// A row for each sequence, from the latest pass.
  std::vector<float> readLogits() const {
    return arena.download<float>(logits);
  }

private:
  /// For each row of a pass: its token, its sequence, and that sequence's
  /// length up to and with it.
  struct Rows {
    tilejit::View tokens;
    tilejit::View sequences;
    tilejit::View lengths;
  };
  using Attend = std::function<void(
      tilejit::View queries, const tilejit::KvCache &, tilejit::View output)>;

  void allocateCaches(int64_t capacity);
  void addPrefill(const std::vector<Tokens> &prompts, bool keepsLogits);
  /// Returns the rows after the last norm.
  tilejit::View addLayers(Pass &pass, const Rows &rows, const Attend &attend);
  void addPick(Pass &pass, const tilejit::View &last);

  const Config &config;
  const Weights &weights;
  Arena arena;
  Tokens promptLengths;
  int64_t newTokens;
  Rows latest;
  tilejit::View frequencies;
  tilejit::View pages;
  std::vector<tilejit::KvCache> caches;
  tilejit::View history;
  tilejit::View logits;
  tilejit::View promptLogits;
};

#endif // TILEJIT_EXAMPLES_LLAMA_MODEL_H
