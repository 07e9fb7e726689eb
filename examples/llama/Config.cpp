#include "Config.h"

#include "Json.h"

#include <algorithm>
#include <cmath>
#include <numbers>

using nlohmann::json;

static bool has(const json &object, const std::string &key) {
  return object.contains(key) && !object[key].is_null();
}

[[noreturn]] static void refuse(const json &object, const std::string &key,
                                const std::string &expected) {
  throw std::runtime_error("expected " + key + " to be " + expected +
                           ", but found " + object.value(key, json()).dump());
}

template <typename T>
static T get(const json &object, const std::string &key, const T &otherwise) {
  if (has(object, key) && object[key].type() != json(otherwise).type())
    refuse(object, key, std::string("of type ") + json(otherwise).type_name());
  return has(object, key) ? object[key].get<T>() : otherwise;
}

/// Without `otherwise`, it must be there.
static double getPositive(const json &object, const std::string &key,
                          double otherwise = 0) {
  double number = !has(object, key)         ? otherwise
                  : object[key].is_number() ? object[key].get<double>()
                                            : 0;
  if (number <= 0)
    refuse(object, key, "a positive number");
  return number;
}

static int64_t getLength(const json &config, const std::string &key,
                         int64_t otherwise = 0) {
  constexpr double kLongest = 1 << 24;
  double length = getPositive(config, key, static_cast<double>(otherwise));
  if (length > kLongest || length != std::floor(length))
    refuse(config, key, "a whole number up to 2^24");
  return static_cast<int64_t>(length);
}

/// The model's code has no choice here.
static void expect(const json &config, const std::string &key,
                   const json &only) {
  if (has(config, key) && config[key] != only)
    refuse(config, key, only.dump());
}

static std::vector<int32_t> getEndTokens(const json &config) {
  std::vector<int32_t> tokens;
  // A lone number iterates as itself, and null as nothing.
  for (const json &token : config.value("eos_token_id", json())) {
    if (!token.is_number_unsigned() || token > INT32_MAX)
      refuse(config, "eos_token_id", "one token id or a list of them");
    tokens.push_back(token);
  }
  return tokens;
}

/// Llama 3.1 slows the pairs that turn less than a few times in its first
/// context.
static double rescale(const json &rope, double frequency) {
  auto kind = get(rope, "rope_type", get<std::string>(rope, "type", "default"));
  if (kind == "default")
    return frequency;
  double slow = frequency / getPositive(rope, "factor");
  if (kind == "linear")
    return slow;
  if (kind != "llama3")
    throw std::runtime_error("the RoPE type '" + kind + "' is not supported");
  double turns = getPositive(rope, "original_max_position_embeddings") *
                 frequency / (2 * std::numbers::pi);
  double low = getPositive(rope, "low_freq_factor");
  double high = getPositive(rope, "high_freq_factor");
  if (high <= low)
    refuse(rope, "high_freq_factor", "above low_freq_factor");
  return std::lerp(slow, frequency,
                   std::clamp((turns - low) / (high - low), 0.0, 1.0));
}

static Config parse(const json &given) {
  auto type = get<std::string>(given, "model_type", "");
  if (type != "llama" && type != "mistral")
    refuse(given, "model_type", "llama or mistral");
  expect(given, "hidden_act", "silu");
  expect(given, "attention_bias", false);
  expect(given, "mlp_bias", false);
  expect(given, "quantization_config", nullptr);
  expect(given, "partial_rotary_factor", 1);
  Config config{
      .layers = getLength(given, "num_hidden_layers"),
      .hidden = getLength(given, "hidden_size"),
      .heads = getLength(given, "num_attention_heads"),
      .mlp = getLength(given, "intermediate_size"),
      .vocabulary = getLength(given, "vocab_size"),
      .epsilon = static_cast<float>(getPositive(given, "rms_norm_eps", 1e-6)),
      .tiesEmbeddings = get(given, "tie_word_embeddings", false)};
  config.kvHeads = getLength(given, "num_key_value_heads", config.heads);
  config.dim = getLength(given, "head_dim", config.hidden / config.heads);
  if (config.dim % 2 != 0 || config.hidden % 2 != 0)
    throw std::runtime_error("expected an even hidden_size and head_dim");
  if (type == "mistral" && has(given, "sliding_window"))
    config.window = getLength(given, "sliding_window");
  config.endTokens = getEndTokens(given);

  json rope =
      get(given, "rope_parameters", get(given, "rope_scaling", json::object()));
  expect(rope, "partial_rotary_factor", 1);
  double base =
      getPositive(rope, "rope_theta", getPositive(given, "rope_theta", 10000));
  for (int64_t element = 0; element < config.dim; element += 2)
    config.frequencies.push_back(static_cast<float>(
        rescale(rope, std::pow(base, -static_cast<double>(element) /
                                         static_cast<double>(config.dim)))));
  return config;
}

Config Config::read(const std::filesystem::path &folder) {
  Config config;
  readJson(folder / "config.json",
           [&](const json &given) { config = parse(given); });
  if (auto file = folder / "generation_config.json"; exists(file))
    readJson(file, [&](const json &given) {
      if (has(given, "eos_token_id"))
        config.endTokens = getEndTokens(given);
    });
  return config;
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
  json given{{"model_type", "llama"}};
  for (size_t index = 0; index < kKeys.size(); ++index)
    given[kKeys[index]] = shapes.at(name)[index];
  return parse(given);
}
