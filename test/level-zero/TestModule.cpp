#include "TestModule.h"

#include <fstream>
#include <spirv-tools/libspirv.hpp>
#include <sstream>

namespace tilejit::level_zero {
namespace {

std::string assemble(const char *path) {
  std::stringstream text;
  text << std::ifstream(path).rdbuf();
  std::vector<uint32_t> words;
  EXPECT_TRUE(
      spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_4).Assemble(text.str(), &words));
  return {reinterpret_cast<const char *>(words.data()),
          words.size() * sizeof(uint32_t)};
}

} // namespace

const Artifact &getTestArtifact() {
  static const Artifact artifact = {
      .module = {.code = assemble(TILEJIT_TEST_KERNELS)},
      .entries = {{.name = "affine", .workgroupSize = kLanes},
                  {.name = "echo", .workgroupSize = 1},
                  {.name = "reverse", .workgroupSize = kLanes},
                  {.name = "meet", .workgroupSize = 1}}};
  return artifact;
}

Status launch(const LoadedModule &module, TestEntry entry, size_t subDevice,
              Queue queue, uint32_t workgroups,
              const std::vector<uint64_t> &values) {
  static const std::vector<uint8_t> kWidths[] = {
      {8, 4, 4}, {8, 8, 1, 2, 4, 8, 2, 4}, {8}, {8, 8}};
  return module.launch({.entry = entry,
                        .subDevice = subDevice,
                        .queue = queue,
                        .workgroups = workgroups,
                        .values = values,
                        .widths = kWidths[entry]});
}

} // namespace tilejit::level_zero
