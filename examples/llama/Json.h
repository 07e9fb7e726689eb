#ifndef TILEJIT_EXAMPLES_LLAMA_JSON_H
#define TILEJIT_EXAMPLES_LLAMA_JSON_H

#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>

/// Gives a file's JSON to `use`. Any error then names the file.
void readJson(const std::filesystem::path &file, const auto &use) try {
  std::ifstream stream(file);
  if (!stream)
    throw std::runtime_error("it cannot be read");
  // Copying a value recurses.
  auto checkDepth = [](int depth, auto, const auto &) {
    return depth <= 64 ? true
                       : throw std::runtime_error("it is nested over 64 deep");
  };
  use(nlohmann::json::parse(stream, checkDepth));
} catch (const std::exception &error) {
  throw std::runtime_error(file.string() + ": " + error.what());
}

#endif // TILEJIT_EXAMPLES_LLAMA_JSON_H
