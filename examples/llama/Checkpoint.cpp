// A file is the length of its JSON header, that header, and the tensors' bytes.

#include "Checkpoint.h"

#include "Json.h"

#include <set>

using namespace tilejit;
namespace fs = std::filesystem;

Checkpoint::Checkpoint(const fs::path &folder) {
  std::set<fs::path> files;
  if (fs::path index = folder / "model.safetensors.index.json"; exists(index))
    readJson(index, [&](const nlohmann::json &given) {
      for (const nlohmann::json &name : given.at("weight_map"))
        files.insert(folder / name.get<fs::path>().filename());
    });
  else if (fs::path whole = folder / "model.safetensors"; exists(whole))
    files.insert(whole);
  else
    // macOS leaves a hidden file beside each that it copies.
    for (const fs::path &file : fs::directory_iterator(folder))
      if (file.extension() == ".safetensors" &&
          !file.filename().string().starts_with('.'))
        files.insert(file);
  for (const fs::path &file : files)
    try {
      addFile(file);
    } catch (const std::exception &error) {
      throw std::runtime_error(file.string() + ": " + error.what());
    }
}

void Checkpoint::addFile(const fs::path &file) {
  constexpr uint64_t kMostHeaderBytes = 100'000'000;
  uint64_t fileBytes = fs::file_size(file);
  std::ifstream stream(file, std::ios::binary);
  uint64_t headerBytes = 0;
  if (!stream.read(reinterpret_cast<char *>(&headerBytes),
                   sizeof headerBytes) ||
      headerBytes > std::min(fileBytes - sizeof headerBytes, kMostHeaderBytes))
    throw std::runtime_error("it is cut short, or is not a safetensors file");
  std::string text(headerBytes, ' ');
  stream.read(text.data(), std::ssize(text));
  uint64_t first = sizeof headerBytes + headerBytes;
  nlohmann::json header = nlohmann::json::parse(text);
  header.erase("__metadata__");
  for (const auto &[name, entry] : header.items()) {
    auto [begin, end] = entry.at("data_offsets").get<std::array<uint64_t, 2>>();
    if (begin > end || end > fileBytes - first)
      throw std::runtime_error("it is cut short before the end of " + name);
    if (!tensors
             .try_emplace(name, Tensor{file, entry.at("dtype"),
                                       entry.at("shape").get<Shape>(),
                                       first + begin, end - begin})
             .second)
      throw std::runtime_error(tensors.at(name).file.string() + " also has " +
                               name);
  }
}

void Checkpoint::read(const std::string &name, const Shape &shape,
                      std::vector<uint16_t> &elements) const {
  const std::map<std::string, DataType> types{
      {"BF16", DataType::BF16}, {"F16", DataType::F16}, {"F32", DataType::F32}};
  if (!tensors.contains(name))
    throw std::runtime_error("no .safetensors file has " + name);
  const Tensor &tensor = tensors.at(name);
  if (!types.contains(tensor.type) || tensor.shape != shape ||
      tensor.byteCount !=
          countBytes(View::packed(nullptr, types.at(tensor.type), shape)))
    throw std::runtime_error("expected " + name + " to be floats of shape " +
                             nlohmann::json(shape).dump() + ", but it is " +
                             tensor.type + " " +
                             nlohmann::json(tensor.shape).dump());
  DataType type = types.at(tensor.type);
  auto count = static_cast<int64_t>(tensor.byteCount) / getByteWidth(type);
  elements.resize(elements.size() + count);
  uint16_t *own = std::span(elements).last(count).data();
  std::vector<char> other(type == DataType::BF16 ? 0 : tensor.byteCount);
  std::ifstream stream(tensor.file, std::ios::binary);
  stream.seekg(static_cast<std::streamoff>(tensor.offset));
  if (!stream.read(other.empty() ? reinterpret_cast<char *>(own) : other.data(),
                   static_cast<std::streamsize>(tensor.byteCount)))
    throw std::runtime_error("cannot read " + name + " from " +
                             tensor.file.string());
  for (int64_t index = 0; !other.empty() && index < count; ++index)
    storeElement(DataType::BF16, own, index,
                 loadElement(type, other.data(), index));
}
