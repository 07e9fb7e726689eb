#ifndef TILEJIT_EXAMPLES_LLAMA_CONFIG_H
#define TILEJIT_EXAMPLES_LLAMA_CONFIG_H

#include <filesystem>
#include <optional>
#include <vector>

/// A model's shape.
struct Config {
  int64_t layers = 0;
  int64_t hidden = 0;
  int64_t heads = 0;
  int64_t kvHeads = 0;
  int64_t dim = 0;
  int64_t mlp = 0;
  int64_t vocabulary = 0;
  float epsilon = 0;
  bool tiesEmbeddings = false;
  std::optional<int64_t> window;
  std::vector<int32_t> endTokens;
  /// The angle by which each pair of a head's elements turns with each
  /// position.
  std::vector<float> frequencies;

  /// Reads Hugging Face's `config.json`, and any `generation_config.json`.
  static Config read(const std::filesystem::path &folder);
  /// `tiny`, `smollm2-135m` or `llama3-8b`.
  static Config getNamed(const std::string &name);
};

#endif // TILEJIT_EXAMPLES_LLAMA_CONFIG_H
