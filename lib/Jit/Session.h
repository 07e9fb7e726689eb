#ifndef TILEJIT_JIT_SESSION_H
#define TILEJIT_JIT_SESSION_H

#include "Jit/Jit.h"
#include "Tile/Dialect.h"

namespace tilejit::jit {

/// One compile's context and module. Diagnostics are kept, never printed.
class Session {
public:
  Session();

  /// Parses a text that holds one kernel.
  Result<mlir::tile::KernelOp> parse(const std::string &text,
                                     std::string_view fileName,
                                     bool isChosen = false);
  /// Screens, parses and specialises the request's one kernel.
  Result<mlir::tile::KernelOp> open(const Request &request);

  mlir::MLIRContext *getContext() { return &context; }
  mlir::ModuleOp getModule() { return *module; }
  /// The first error so far, with its notes.
  Error takeError(ErrorCode code = ErrorCode::InvalidKernel);
  std::vector<std::string> takeRemarks() { return std::move(remarks); }

private:
  void record(mlir::Diagnostic &diagnostic);

  mlir::MLIRContext context;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::string error;
  bool isBeyondDevice = false;
  std::vector<std::string> remarks;
};

} // namespace tilejit::jit

#endif // TILEJIT_JIT_SESSION_H
