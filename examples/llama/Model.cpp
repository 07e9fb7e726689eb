#include "Model.h"

#include "tilejit/Linear.h"

#include <algorithm>
#include <numeric>

using namespace tilejit;
using enum DataType;

constexpr int64_t kPageSize = 16;

Model::Model(const Device &device, const Config &config, const Weights &weights,
             const std::vector<Tokens> &prompts, int64_t newTokens,
             bool keepsLogits)
    : prefill(device), decode(device), config(config), weights(weights),
      arena(device), newTokens(newTokens) {
  int64_t batch = std::ssize(prompts);
  Tokens sequences(batch);
  std::iota(sequences.begin(), sequences.end(), 0);
  for (const Tokens &prompt : prompts)
    promptLengths.push_back(static_cast<int32_t>(prompt.size()));
  latest = {arena.allocate(I32, {batch}), arena.upload(sequences),
            arena.upload(promptLengths)};
  frequencies = arena.upload(
      View::packed(config.frequencies.data(), F32, Shape{config.dim / 2}));
  logits = arena.allocate(F32, {batch, config.vocabulary});
  int64_t capacity = std::ranges::max(promptLengths) + newTokens;
  history = arena.allocate(I32, {batch, capacity});
  allocateCaches(capacity);

  addPrefill(prompts, keepsLogits);
  addPick(decode,
          addLayers(decode, latest,
                    [&](View queries, const KvCache &cache, View output) {
                      decode.add<Decode>(
                          "attention",
                          DecodeOperands{.queries = queries,
                                         .cache = cache,
                                         .table =
                                             PaddedTable{pages, latest.lengths},
                                         .output = output,
                                         .window = config.window});
                    }));
}

/// The sequences take pages in turn, as they would from a pool while they grow.
void Model::allocateCaches(int64_t capacity) {
  int64_t batch = std::ssize(promptLengths);
  int64_t width = (capacity + kPageSize - 1) / kPageSize;
  Tokens table(batch * width, -1);
  int32_t count = 0;
  for (int64_t entry = 0; entry < width; ++entry)
    for (int64_t sequence = 0; sequence < batch; ++sequence)
      if (entry * kPageSize < promptLengths[sequence] + newTokens)
        table[sequence * width + entry] = count++;
  pages = arena.upload(table, {batch, width});
  auto allocate = [&] {
    return arena.allocate(BF16, {count, kPageSize, config.kvHeads, config.dim});
  };
  while (caches.size() < weights.layers.size())
    caches.push_back({allocate(), allocate()});
}

void Model::addPrefill(const std::vector<Tokens> &prompts, bool keepsLogits) {
  Tokens tokens, sequences, lengths, lasts, starts{0};
  for (const Tokens &prompt : prompts) {
    for (int32_t length = 1; int32_t token : prompt) {
      tokens.push_back(token);
      sequences.push_back(static_cast<int32_t>(lasts.size()));
      lengths.push_back(length++);
    }
    starts.push_back(static_cast<int32_t>(tokens.size()));
    lasts.push_back(starts.back() - 1);
  }
  View queryStarts = arena.upload(starts);
  View all = addLayers(
      prefill,
      {arena.upload(tokens), arena.upload(sequences), arena.upload(lengths)},
      [&](View queries, const KvCache &cache, View output) {
        prefill.add<Prefill>(
            "attention",
            PrefillOperands{.queries = queries,
                            .queryStarts = queryStarts,
                            .cache = cache,
                            .table = PaddedTable{pages, latest.lengths},
                            .output = output,
                            .window = config.window});
      });
  if (keepsLogits) {
    promptLogits = arena.allocate(F32, {std::ssize(tokens), config.vocabulary});
    prefill.add<Linear>("all logits",
                        LinearOperands{all, weights.head, promptLogits});
  }
  View last = arena.allocate(BF16, {std::ssize(prompts), config.hidden});
  prefill.add(getKernel("take_rows"), "last rows",
              {all, arena.upload(lasts), last});
  addPick(prefill, last);
}

/// Splits the last axis, which is contiguous, into its two halves.
static View halve(View view) {
  int last = view.rank++;
  view.shape[last] = view.strides[last - 1] = view.shape[last - 1] / 2;
  view.shape[last - 1] = 2;
  view.strides[last] = 1;
  return view;
}

View Model::addLayers(Pass &pass, const Rows &rows, const Attend &attend) {
  int64_t count = rows.tokens.shape[0];
  int64_t allHeads = config.heads + 2 * config.kvHeads;
  // Every layer adds to this, so its rounding would count most.
  View x = arena.allocate(F32, {count, config.hidden});
  View normal = arena.allocate(BF16, {count, config.hidden});
  View projected = arena.allocate(BF16, {count, allHeads * config.dim});
  View queries = arena.allocate(BF16, {count, config.heads, config.dim});
  View mixed = arena.allocate(BF16, {count, config.heads, config.dim});
  View inner = arena.allocate(BF16, {count, config.mlp});
  KernelSource norm = getKernel("normalize");
  KernelSource rotation =
      getKernel("rotate", {{"HEADS", std::to_string(config.heads)},
                           {"PAGE", std::to_string(kPageSize)}});
  auto normalize = [&](const View &weight) {
    pass.add(norm, "norm", {x, weight, normal, double{config.epsilon}});
  };

  pass.add(getKernel("take_rows"), "embeddings",
           {weights.embeddings, rows.tokens, x});
  for (size_t index = 0; index < caches.size(); ++index) {
    const Layer &layer = weights.layers[index];
    const KvCache &cache = caches[index];
    normalize(layer.attentionNorm);
    pass.add<Linear>("projection",
                     LinearOperands{normal, layer.projection, projected});
    pass.add(rotation, "rotation",
             {halve(reshape(projected, {count, allHeads, config.dim})),
              frequencies, rows.sequences, rows.lengths, pages, halve(queries),
              halve(cache.keys), halve(cache.values)});
    attend(queries, cache, mixed);
    pass.add<Linear>(
        "output",
        LinearOperands{.x = reshape(mixed, {count, config.heads * config.dim}),
                       .weights = layer.output,
                       .y = x,
                       .residual = x});
    normalize(layer.mlpNorm);
    pass.add<Linear>("up", LinearOperands{.x = normal,
                                          .weights = layer.up,
                                          .y = inner,
                                          .activation = Activation::Silu,
                                          .isGated = true});
    pass.add<Linear>(
        "down", LinearOperands{
                    .x = inner, .weights = layer.down, .y = x, .residual = x});
  }
  normalize(weights.norm);
  return normal;
}

void Model::addPick(Pass &pass, const View &last) {
  pass.add<Linear>("head", LinearOperands{last, weights.head, logits});
  pass.add(getKernel("pick"), "pick",
           {logits, latest.tokens, latest.lengths, history});
}

std::vector<Tokens> Model::readNewTokens() const {
  Tokens all = arena.download<int32_t>(history);
  std::vector<Tokens> sequences;
  for (int32_t length : promptLengths) {
    auto first =
        all.begin() + std::ssize(sequences) * history.shape[1] + length;
    Tokens own(first, first + newTokens);
    if (auto end = std::ranges::find_first_of(own, config.endTokens);
        end != own.end())
      own.erase(end + 1, own.end());
    sequences.push_back(std::move(own));
  }
  return sequences;
}
