// Continues sequences of token ids, greedily. README.md has the details.

#include "Graph.h"
#include "Model.h"
#include "tilejit/Cache.h"

#include <CLI/CLI.hpp>

#include <chrono>
#include <random>

using namespace tilejit;

namespace {

struct Options {
  std::string model;
  std::string device = "ze:0";
  std::vector<std::string> prompts;
  std::vector<int> randomLengths;
  int newTokens = 16;
  int bits = 16;
  std::string logitsFile;
};

} // namespace

static std::vector<Tokens> getPrompts(const Options &options,
                                      const Config &config) {
  std::vector<Tokens> prompts;
  for (std::string text : options.prompts) {
    std::ranges::replace(text, ',', ' ');
    std::istringstream words(text + " ");
    Tokens prompt{std::istream_iterator<int32_t>(words), {}};
    if (!words.eof() || prompt.empty() || std::ranges::min(prompt) < 0 ||
        std::ranges::max(prompt) >= config.vocabulary)
      throw std::runtime_error("expected token ids below " +
                               std::to_string(config.vocabulary) +
                               ", but found '" + text + "'");
    prompts.push_back(prompt);
  }
  for (int length : options.randomLengths) {
    std::mt19937 random(prompts.size());
    std::ranges::generate(prompts.emplace_back(length),
                          [&] { return random() % config.vocabulary; });
  }
  if (prompts.empty())
    throw std::runtime_error("give --prompt or --random-prompts");
  return prompts;
}

/// In milliseconds, until the device is done too.
static double measure(const Device &device, const std::function<void()> &work) {
  auto start = std::chrono::steady_clock::now();
  work();
  need(device.synchronize());
  return std::chrono::duration<double, std::milli>(
             std::chrono::steady_clock::now() - start)
      .count();
}

static void run(const Options &options) {
  std::filesystem::path folder = options.model;
  bool isStored = std::filesystem::is_directory(folder);
  Config config =
      isStored ? Config::read(folder) : Config::getNamed(options.model);
  std::optional<Checkpoint> checkpoint;
  if (isStored)
    checkpoint.emplace(folder);
  std::vector<Tokens> prompts = getPrompts(options, config);
  std::ofstream logits;
  if (!options.logitsFile.empty())
    logits.open(options.logitsFile, std::ios::binary);
  auto write = [&](const std::vector<float> &rows) {
    if (!logits
             .write(reinterpret_cast<const char *>(rows.data()),
                    std::ssize(rows) * 4)
             .flush())
      throw std::runtime_error("cannot write to " + options.logitsFile);
  };
  bool keepsLogits = !options.logitsFile.empty();
  if (keepsLogits)
    write({});

  Device device = need(Device::open(options.device));
  Weights weights(device, config, checkpoint ? &*checkpoint : nullptr,
                  options.bits);
  Model model(device, config, weights, prompts, options.newTokens, keepsLogits);
  need(device.synchronize());
  double ready = measure(device, [&] {
    for (Pass *pass : {&model.prefill, &model.decode})
      pass->start();
    for (Pass *pass : {&model.prefill, &model.decode})
      pass->finish();
  });
  std::cerr << "kernels: " << ready << " ms, with "
            << device.getCacheCounts().compiled << " compiled\n";
  std::cerr << "prefill: " << measure(device, [&] { model.prefill.launch(); })
            << " ms\n";
  if (keepsLogits)
    write(model.readPromptLogits());

  std::function<void()> step = record(device, model.decode);
  double decoding = measure(device, [&] {
    for (int count = 1; count < options.newTokens; ++count) {
      step();
      if (keepsLogits)
        write(model.readLogits());
    }
  });
  if (options.newTokens > 1)
    std::cerr << "decode: " << decoding / (options.newTokens - 1)
              << " ms a step\n";
  for (const Tokens &tokens : model.readNewTokens())
    std::cout << CLI::detail::join(tokens, " ") << "\n";
}

int main(int argc, char **argv) try {
  constexpr int kLongest = 1 << 20;
  Options options;
  CLI::App app("Continues sequences of token ids, and prints a line for each");
  app.option_defaults()->always_capture_default();
  app.add_option("MODEL", options.model,
                 "A folder with config.json and .safetensors files; or, with "
                 "random weights, tiny, smollm2-135m or llama3-8b")
      ->required();
  app.add_option("--device", options.device,
                 "Such as ze:0, cuda:0 or reference");
  app.add_option("--prompt", options.prompts, "One sequence, such as 1,504,38")
      ->allow_extra_args(false);
  app.add_option("--random-prompts", options.randomLengths,
                 "The lengths of more sequences")
      ->check(CLI::Range(1, kLongest));
  app.add_option("--tokens", options.newTokens, "How many to add to each")
      ->check(CLI::Range(1, kLongest));
  app.add_option("--bits", options.bits, "Of each weight")
      ->check(CLI::IsMember({4, 16}));
  app.add_option("--logits", options.logitsFile,
                 "Write the logits here, as raw f32");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  run(options);
  return 0;
} catch (const std::exception &error) {
  std::cerr << "error: " << error.what() << "\n";
  return 1;
}
