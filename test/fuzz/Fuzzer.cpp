// Feeds libFuzzer's input to every parser that tilejit has. What parses as a
// kernel also goes through the whole compiler.

#include "Npy.h"
#include "tilejit/Distribution.h"
#include "tilejit/Kernel.h"

#include <cstdio>
#include <cstdlib>
#include <sys/mman.h>
#include <unistd.h>

using namespace tilejit;

static void require(bool condition, const std::string &complaint) {
  if (condition)
    return;
  std::fprintf(stderr, "%s\n", complaint.c_str());
  std::abort();
}

static void tryKernel(std::string_view text) {
  // The length picks the target, so that the input stays a plain kernel file.
  auto target = static_cast<Target>(text.size() % 4);
  Result<Module> module = compile({std::string(text)}, describeTarget(target));
  if (!module)
    require(module.error().code != ErrorCode::Internal &&
                !module.error().message.empty(),
            "not a clear refusal: " + module.error().message);
}

static void tryDistribution(std::string_view text) {
  Result<Distribution> parsed = Distribution::parse(text);
  if (!parsed)
    return;
  Result<Distribution> again = Distribution::parse(parsed->str());
  require(again && *again == *parsed &&
              parsed->isEquivalent(parsed->canonicalize()),
          "does not read back: " + parsed->describe());
}

static void tryNpy(std::string_view bytes) {
  static const int file = memfd_create("input.npy", 0);
  require(ftruncate(file, 0) == 0 &&
              pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
          "cannot write the input");
  (void)readNpy("/proc/self/fd/" + std::to_string(file), DataType::F8E4M3);
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer looks up this name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string_view text(reinterpret_cast<const char *>(data), size);
  tryNpy(text);
  (void)parsePlanOptions(text);
  (void)parseTileShape(text);
  tryDistribution(text);
  tryKernel(text);
  return 0;
}
