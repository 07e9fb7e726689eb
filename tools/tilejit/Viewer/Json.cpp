// A distribution as JSON, with one line of coordinates for each thread.

#include "Files.h"
#include "Viewer/Selection.h"

#include <fmt/ranges.h>

using namespace tilejit;

static constexpr size_t kFlushBytes = 1 << 16;

Status tilejit::printJson(const Selection &selection) {
  const Distribution &whole = selection.distribution;
  Indices registers = selection.getRegisters();
  // An encoding has no character that JSON escapes.
  std::string text = fmt::format(
      "{{\n  \"encoding\": \"{}\",\n  \"shape\": {},\n  \"p_lengths\": {},\n"
      "  \"y_lengths\": {},\n  \"replicas\": {},\n",
      whole.str(), whole.getShape(), whole.getPartitionLengths(),
      whole.getElementLengths(), whole.getReplicaCount());
  if (const std::optional<Slice> &slice = selection.slice)
    text += fmt::format(
        "  \"slice\": {{\n    \"encoding\": \"{}\",\n    \"y_origins\": {},\n"
        "    \"y_lengths\": {},\n    \"registers\": {},\n"
        "    \"true_window\": {}\n  }},\n",
        slice->distribution.str(), slice->origins,
        slice->distribution.getElementLengths(), registers,
        selection.isTrueWindow);
  text += "  \"x\": [";
  const char *separator = "\n    ";
  for (int64_t thread = 0; thread < whole.getThreadCount(); ++thread) {
    for (int64_t reg : registers) {
      text += fmt::format("{}{}", separator, whole.getCoordinates(thread, reg));
      separator = ", ";
      if (text.size() >= kFlushBytes)
        TILEJIT_TRY(writeStandardOutput(std::exchange(text, {})));
    }
    separator = ",\n    ";
  }
  return print("{}\n  ]\n}}\n", text);
}
