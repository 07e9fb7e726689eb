#ifndef TILEJIT_EXAMPLES_LLAMA_CHECKPOINT_H
#define TILEJIT_EXAMPLES_LLAMA_CHECKPOINT_H

#include "Kernels.h"

#include <filesystem>

/// The tensors in a folder's `.safetensors` files: those that its index lists,
/// if it has one.
class Checkpoint {
public:
  explicit Checkpoint(const std::filesystem::path &folder);
  /// Appends the elements of a tensor that must have this shape, as bf16.
  void read(const std::string &name, const Shape &shape,
            std::vector<uint16_t> &elements) const;

private:
  struct Tensor {
    std::filesystem::path file;
    std::string type;
    Shape shape;
    uint64_t offset;
    uint64_t byteCount;
  };
  void addFile(const std::filesystem::path &file);

  std::map<std::string, Tensor> tensors;
};

#endif // TILEJIT_EXAMPLES_LLAMA_CHECKPOINT_H
