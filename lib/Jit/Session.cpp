#include "Jit/Session.h"

#include "Jit/Source.h"
#include "Support/Errors.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/Specialize.h"

#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace tilejit;
using tilejit::jit::Session;

// A thread pool would not survive the host's fork.
Session::Session() : context(MLIRContext::Threading::DISABLED) {
  context.loadDialect<tile::TileDialect>();
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler(
      [this](Diagnostic &diagnostic) { record(diagnostic); });
}

static std::string render(const Diagnostic &diagnostic) {
  auto at = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
  if (!at)
    return diagnostic.str();
  return fmt::format("{}:{}:{}: {}", at.getFilename().str(), at.getLine(),
                     at.getColumn(), diagnostic.str());
}

void Session::record(Diagnostic &diagnostic) {
  std::string text = render(diagnostic);
  for (const Diagnostic &note : diagnostic.getNotes())
    text += "\n" + render(note);
  if (diagnostic.getSeverity() != DiagnosticSeverity::Error) {
    remarks.push_back(std::move(text));
  } else if (error.empty()) {
    error = std::move(text);
    isBeyondDevice = tile::isBeyondDevice(diagnostic);
  }
}

Error Session::getError(ErrorCode code) const {
  return {isBeyondDevice ? ErrorCode::Unsupported : code, error};
}

Result<tile::KernelOp> Session::open(const Request &request) {
  TILEJIT_ASSIGN(text, screenSource(request.text, request.fileName));
  // The parser needs a zero after the text.
  module = parseSourceString<ModuleOp>(std::string(text), &context,
                                       request.fileName);
  if (!module)
    return getError();
  auto kernels = module->getOps<tile::KernelOp>();
  if (!llvm::hasSingleElement(kernels))
    return makeError(
        ErrorCode::InvalidKernel, "{}: expected one tile.kernel, but found {}",
        request.fileName, std::distance(kernels.begin(), kernels.end()));
  if (failed(tile::specialize(*module, request.bindings)))
    return getError();
  return *module->getOps<tile::KernelOp>().begin();
}
