// The lane level is already folded and free of common subexpressions, and
// `ptxas` optimises again, so only the back end's own passes run here.

#include "Target/PTX/PTX.h"
#include "Target/PTX/Workarounds.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm-c/Target.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;

static std::unique_ptr<llvm::TargetMachine>
createMachine(tilejit::Target target) {
  llvm::Triple triple("nvptx64-nvidia-cuda");
  static const llvm::Target *const backend = [&] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    std::string unused;
    return llvm::TargetRegistry::lookupTarget(triple, unused);
  }();
  // The oldest PTX that has all we use, so that old drivers load it: that of
  // CUDA 12.1 and 11.1.
  StringRef version = target == tilejit::Target::Sm90a ? "+ptx81" : "+ptx71";
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(backend->createTargetMachine(
      triple, getName(target), version, options, std::nullopt));
}

/// What MLIR's `llvm` dialect has no words for.
static void annotate(llvm::Function &function) {
  for (llvm::Argument &argument : function.args())
    if (argument.hasByValAttr())
      argument.addAttr(
          llvm::Attribute::get(function.getContext(), "nvvm.grid_constant"));
  for (llvm::Instruction &instruction : llvm::instructions(function)) {
    auto *call = dyn_cast<llvm::CallInst>(&instruction);
    if (!call || !call->isInlineAsm())
      continue;
    if (cast<llvm::InlineAsm>(call->getCalledOperand())->hasSideEffects())
      call->setConvergent();
    else
      call->setDoesNotAccessMemory();
  }
}

/// Without a handler, LLVM prints its errors and ends the process.
static void keepErrors(const llvm::DiagnosticInfo *info, void *errors) {
  if (info->getSeverity() != llvm::DS_Error)
    return;
  llvm::raw_string_ostream stream(*static_cast<std::string *>(errors));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  info->print(printer);
}

FailureOr<std::string> tile::emitPtx(ModuleOp module, tilejit::Target target) {
  registerBuiltinDialectTranslation(*module.getContext());
  registerLLVMDialectTranslation(*module.getContext());
  std::string errors;
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  context.setDiagnosticHandlerCallBack(keepErrors, &errors);
  std::unique_ptr<llvm::Module> code = translateModuleToLLVMIR(module, context);
  if (!code)
    return failure();
  std::unique_ptr<llvm::TargetMachine> machine = createMachine(target);
  code->setTargetTriple(machine->getTargetTriple());
  code->setDataLayout(machine->createDataLayout());
  for (llvm::Function &function : *code)
    annotate(function);

  SmallString<0> text;
  llvm::raw_svector_ostream stream(text);
  llvm::legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, stream, nullptr,
                               llvm::CodeGenFileType::AssemblyFile);
  passes.run(*code);
  if (!errors.empty())
    return emitError(module.getLoc(), "LLVM failed: ") << errors;
  return avoidAssemblerFaults(text);
}
