#include "Weights.h"

#include "Quantized.h"

#include <random>

using namespace tilejit;
using enum DataType;

namespace {

/// Tensors by their names and their numbers of rows, to be stacked.
using Parts = std::vector<std::pair<std::string, int64_t>>;

class Loader {
public:
  Loader(const Device &device, Arena &arena, const Checkpoint *checkpoint)
      : device(device), arena(arena), checkpoint(checkpoint) {}
  View loadNorm(const std::string &name, int64_t length);
  Matrix loadMatrix(const Parts &parts, int64_t columns, int bits);

private:
  View randomize(DataType type, const Shape &shape, uint32_t mask,
                 uint32_t base);
  PackedWeights quantize(const View &host);

  const Device &device;
  Arena &arena;
  const Checkpoint *checkpoint;
  std::mt19937 seeds{1}; // NOLINT(bugprone-random-generator-seed): runs agree.
};

} // namespace

View Loader::randomize(DataType type, const Shape &shape, uint32_t mask,
                       uint32_t base) {
  View view = arena.allocate(type, shape);
  auto word = [](uint64_t bits) { return int64_t{static_cast<int32_t>(bits)}; };
  std::array<Argument, 4> arguments{
      View::packed(view.data, I32,
                   Shape{static_cast<int64_t>(countBytes(view) / 4)}),
      word(seeds()), word(mask), word(base)};
  need(need(Kernel::prepare(device, getKernel("randomize", {{"BN", "1024"}}),
                            arguments))
           .run(arguments));
  return view;
}

View Loader::loadNorm(const std::string &name, int64_t length) {
  // From 1 to 1.125.
  if (!checkpoint)
    return randomize(BF16, {length}, 0x000f000f, 0x3f803f80);
  std::vector<uint16_t> elements;
  checkpoint->read(name + ".weight", {length}, elements);
  return arena.upload(View::packed(elements.data(), BF16, Shape{length}));
}

PackedWeights Loader::quantize(const View &host) {
  Quantized quantized(host);
  return {arena.upload(quantized.packed.words),
          arena.upload(quantized.packed.groups)};
}

Matrix Loader::loadMatrix(const Parts &parts, int64_t columns, int bits) {
  int64_t rows = 0;
  std::vector<uint16_t> elements;
  for (const auto &[name, count] : parts) {
    rows += count;
    if (checkpoint)
      checkpoint->read(name + ".weight", {count, columns}, elements);
  }
  if (View host = View::matrix(elements.data(), BF16, rows, columns);
      checkpoint)
    return bits == 4 ? Matrix(quantize(host)) : arena.upload(host);
  // Magnitudes of about 2^-6: as bf16, or from a zero of 8 and a scale of 2^-8.
  if (bits != 4)
    return randomize(BF16, {rows, columns}, 0x807f807f, 0x3c803c80);
  int64_t steps = (columns + kPackedStep - 1) / kPackedStep;
  return PackedWeights{randomize(I32, {steps, rows, kPackedStep / 8}, ~0U, 0),
                       randomize(I32, {steps, rows}, 0x83ff, 0x81c00)};
}

Weights::Weights(const Device &device, const Config &config,
                 const Checkpoint *checkpoint, int bits)
    : arena(device) {
  Loader loader(device, arena, checkpoint);
  embeddings = std::get<View>(loader.loadMatrix(
      {{"model.embed_tokens", config.vocabulary}}, config.hidden, 16));
  int64_t width = config.heads * config.dim;
  int64_t kvWidth = config.kvHeads * config.dim;
  for (int64_t index = 0; index < config.layers; ++index) {
    std::string layer = "model.layers." + std::to_string(index) + ".";
    std::string attention = layer + "self_attn.";
    layers.push_back(
        {loader.loadNorm(layer + "input_layernorm", config.hidden),
         loader.loadMatrix({{attention + "q_proj", width},
                            {attention + "k_proj", kvWidth},
                            {attention + "v_proj", kvWidth}},
                           config.hidden, bits),
         loader.loadMatrix({{attention + "o_proj", config.hidden}}, width,
                           bits),
         loader.loadNorm(layer + "post_attention_layernorm", config.hidden),
         loader.loadMatrix({{layer + "mlp.gate_proj", config.mlp},
                            {layer + "mlp.up_proj", config.mlp}},
                           config.hidden, bits),
         loader.loadMatrix({{layer + "mlp.down_proj", config.hidden}},
                           config.mlp, bits)});
  }
  norm = loader.loadNorm("model.norm", config.hidden);
  head = config.tiesEmbeddings
             ? embeddings
             : loader.loadMatrix({{"lm_head", config.vocabulary}},
                                 config.hidden, bits);
}
