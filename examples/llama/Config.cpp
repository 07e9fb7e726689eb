#include "Config.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numbers>

using nlohmann::json;

/// A null counts as absent.
template <typename T>
static T get(const json &object, const char *key, const T &otherwise) {
  return object.contains(key) && !object[key].is_null() ? object[key].get<T>()
                                                        : otherwise;
}

static int64_t getLength(const json &config, const std::string &key,
                         int64_t otherwise = 0) {
  constexpr int64_t kLongest = 1 << 24;
  int64_t length = get(config, key.c_str(), otherwise);
  if (length < 1 || length > kLongest)
    throw std::runtime_error("expected " + key + " from 1 to 2^24");
  return length;
}

/// Llama 3.1 slows the pairs that turn less than a few times in its first
/// context.
static double rescale(const json &rope, double frequency) {
  auto kind = get(rope, "rope_type", get<std::string>(rope, "type", "default"));
  if (kind == "default")
    return frequency;
  double slow = frequency / rope.at("factor").get<double>();
  if (kind == "linear")
    return slow;
  if (kind != "llama3")
    throw std::runtime_error("the RoPE type '" + kind + "' is not supported");
  double turns = rope.at("original_max_position_embeddings").get<double>() *
                 frequency / (2 * std::numbers::pi);
  double low = rope.at("low_freq_factor");
  double high = rope.at("high_freq_factor");
  return std::lerp(slow, frequency,
                   std::clamp((turns - low) / (high - low), 0.0, 1.0));
}

static Config parse(const json &given) {
  auto type = get<std::string>(given, "model_type", "llama");
  if ((type != "llama" && type != "mistral") ||
      get<std::string>(given, "hidden_act", "silu") != "silu" ||
      get(given, "attention_bias", false) || get(given, "mlp_bias", false) ||
      given.contains("quantization_config"))
    throw std::runtime_error(
        "expected an unquantised llama or mistral, with SiLU and no biases");
  Config config{.layers = getLength(given, "num_hidden_layers"),
                .hidden = getLength(given, "hidden_size"),
                .heads = getLength(given, "num_attention_heads"),
                .mlp = getLength(given, "intermediate_size"),
                .vocabulary = getLength(given, "vocab_size"),
                .epsilon = get(given, "rms_norm_eps", 1e-6f),
                .tiesEmbeddings = get(given, "tie_word_embeddings", false)};
  config.kvHeads = getLength(given, "num_key_value_heads", config.heads);
  config.dim = getLength(given, "head_dim", config.hidden / config.heads);
  if (config.dim % 2 != 0 || config.hidden % 2 != 0)
    throw std::runtime_error("expected an even hidden_size and head_dim");
  if (auto window = get<int64_t>(given, "sliding_window", 0);
      type == "mistral" && window > 0)
    config.window = window;
  json ends = get(given, "eos_token_id", json::array());
  (ends.is_array() ? ends : json::array({ends})).get_to(config.endTokens);

  json rope =
      get(given, "rope_parameters", get(given, "rope_scaling", json::object()));
  double base = get(rope, "rope_theta", get(given, "rope_theta", 10000.0));
  for (int64_t element = 0; element < config.dim; element += 2)
    config.frequencies.push_back(static_cast<float>(
        rescale(rope, std::pow(base, -static_cast<double>(element) /
                                         static_cast<double>(config.dim)))));
  return config;
}

Config Config::read(const std::filesystem::path &file) {
  std::ifstream stream(file);
  try {
    if (!stream)
      throw std::runtime_error("it cannot be read");
    return parse(json::parse(stream));
  } catch (const std::exception &error) {
    throw std::runtime_error(file.string() + ": " + error.what());
  }
}

Config Config::getNamed(const std::string &name) {
  constexpr std::array kKeys{"num_hidden_layers",   "hidden_size",
                             "num_attention_heads", "num_key_value_heads",
                             "intermediate_size",   "vocab_size",
                             "rope_theta"};
  const std::map<std::string, std::array<int, kKeys.size()>> shapes{
      {"tiny", {2, 128, 4, 2, 256, 200, 10000}},
      {"smollm2-135m", {30, 576, 9, 3, 1536, 49152, 100000}},
      {"llama3-8b", {32, 4096, 32, 8, 14336, 128256, 500000}}};
  if (!shapes.contains(name))
    throw std::runtime_error(
        "'" + name + "' is not a folder, or tiny, smollm2-135m or llama3-8b");
  json given;
  for (size_t index = 0; index < kKeys.size(); ++index)
    given[kKeys[index]] = shapes.at(name)[index];
  return parse(given);
}
