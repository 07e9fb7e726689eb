#include "Support/Errors.h"
#include "Target/SPIRV/SPIRV.h"
#include "tilejit/Kernel.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Target/SPIRV/Serialization.h"

#include <spirv-tools/libspirv.hpp>

using namespace mlir;

namespace {

/// SPIRV-Tools, keeping its last complaint.
struct Tools : spvtools::SpirvTools {
  Tools() : SpirvTools(SPV_ENV_UNIVERSAL_1_4) {
    SetMessageConsumer([this](spv_message_level_t, const char *,
                              const spv_position_t &,
                              const char *text) { complaint = text; });
  }
  std::string complaint;
};

} // namespace

FailureOr<std::string> tile::emitSpirv(ModuleOp module) {
  auto modules = module.getOps<spirv::ModuleOp>();
  if (!llvm::hasSingleElement(modules))
    return emitError(module.getLoc(), "expected one spirv.module");
  SmallVector<uint32_t> words;
  if (failed(spirv::serialize(*modules.begin(), words)))
    return failure();
  Tools tools;
  spvtools::ValidatorOptions options;
  // Names for its messages take longer than the validation.
  options.SetFriendlyNames(false);
  if (!tools.Validate(words.data(), words.size(), options))
    return emitError(module.getLoc(), "the SPIR-V is not valid: ")
           << tools.complaint;
  return std::string(reinterpret_cast<const char *>(words.data()),
                     words.size_in_bytes());
}

tilejit::Result<std::string> tilejit::disassembleSpirv(std::string_view code) {
  if (code.size() % sizeof(uint32_t) != 0)
    return invalidArgument(
        "SPIR-V is made of 4-byte words, but this has {} bytes", code.size());
  std::vector<uint32_t> words(code.size() / sizeof(uint32_t));
  llvm::copy(code, reinterpret_cast<char *>(words.data()));
  Tools tools;
  std::string text;
  if (!tools.Disassemble(words, &text,
                         SPV_BINARY_TO_TEXT_OPTION_INDENT |
                             SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES))
    return invalidArgument("cannot disassemble the SPIR-V: {}",
                           tools.complaint);
  return text;
}
