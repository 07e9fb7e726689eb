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

Error Session::takeError(ErrorCode code) {
  return {isBeyondDevice ? ErrorCode::Unsupported : code,
          std::exchange(error, {})};
}

Result<tile::KernelOp> Session::parse(const std::string &text,
                                      std::string_view fileName,
                                      bool isChosen) {
  module = parseSourceString<ModuleOp>(text, &context, fileName);
  if (!module)
    return takeError();
  auto kernels = module->getOps<tile::KernelOp>();
  if (kernels.empty() || (!isChosen && !llvm::hasSingleElement(kernels)))
    return makeError(
        ErrorCode::InvalidKernel,
        "{}: expected one tile.kernel, but found {}{}", fileName,
        std::distance(kernels.begin(), kernels.end()),
        kernels.empty() ? "" : "; choose one by the parameter kernel=NAME");
  return *kernels.begin();
}

Result<tile::KernelOp> Session::open(const Request &request) {
  TILEJIT_ASSIGN(text, screenSource(request.text, request.fileName));
  TILEJIT_TRY(parse(
      std::string(text), request.fileName,
      request.bindings.parameters.contains(tile::kKernelParameter.str())));
  if (failed(tile::specialize(*module, request.bindings)))
    return takeError();
  return *module->getOps<tile::KernelOp>().begin();
}
