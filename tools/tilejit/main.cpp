// The command line's grammar. CLI11 is slow to compile, so no other file
// includes it.

#include "Arguments.h"
#include "Commands.h"
#include "Files.h"

#include "llvm/ADT/StringExtras.h"

#include <CLI/CLI.hpp>

using namespace tilejit;

static constexpr int kFailure = 1;
static constexpr int kBadUsage = 2;

static constexpr const char *kDeviceHelp =
    "Such as ze:0, ze:0.1, ze:0,1, cuda:0, cuda:0@2 or reference; see "
    "'tilejit devices'";

/// A flag that takes one word, and remembers whether it was given.
static CLI::Option *addOptional(CLI::App &app, const std::string &name,
                                std::optional<std::string> &value,
                                const std::string &help) {
  return app.add_option_function<std::string>(
      name, [&value](const std::string &text) { value = text; }, help);
}

/// `value` is an Integer, or an optional one. CLI11's own would read `010` as
/// octal, and clamp a number that is too large.
template <typename Integer, typename Value>
static CLI::Option *addInteger(CLI::App &app, const std::string &name,
                               Value &value, const std::string &help) {
  auto parse = [name, &value](const std::string &text) {
    Integer number = 0;
    if (llvm::StringRef(text).getAsInteger(10, number))
      throw CLI::ValidationError(
          fmt::format("{} takes an integer of at most {}, not '{}'", name,
                      std::numeric_limits<Integer>::max(), text));
    value = number;
  };
  return app.add_option_function<std::string>(name, parse, help)
      ->type_name("N");
}

/// `value` is a float, or an optional one.
template <typename Value>
static void addReal(CLI::App &app, const std::string &name, Value &value,
                    const std::string &help) {
  auto parse = [name, &value](const std::string &text) {
    double number = 0;
    if (llvm::StringRef(text).trim().getAsDouble(number))
      throw CLI::ValidationError(
          fmt::format("{} takes a number, not '{}'", name, text));
    value = static_cast<float>(number);
  };
  app.add_option_function<std::string>(name, parse, help)->type_name("X");
}

static void addFlags(CLI::App &app, PartitionOptions &options) {
  addInteger<int64_t>(app, "--slab", options.slabRows,
                      "Give each sub-device this many rows, and the last the "
                      "rest (default: an even split)");
  addInteger<int>(app, "--max-tiles", options.maxTiles,
                  "Use at most this many sub-devices (default: 0, for all)");
  addInteger<int64_t>(app, "--min-rows", options.minRows,
                      fmt::format("Cut no axis shorter than this (default: {})",
                                  options.minRows));
  app.add_flag("!--rows-only", options.sharesColumns, "Never cut the columns");
}

static void addFlags(CLI::App &app, CacheFlags &flags) {
  app.add_option("--bundle", flags.bundles,
                 "Take the kernel from this, if it fits")
      ->type_name("FILE")
      ->allow_extra_args(false);
  app.add_flag("!--no-compile", flags.mayCompile, "Fail rather than compile");
}

static void addFlags(CLI::App &app, BundleCommand &command) {
  app.add_option("FILE", command.path, "A bundle")->required();
}

static void addFlags(CLI::App &app, CacheCommand &command) {
  app.add_option("ACTION", command.action, "list (the default) or clear")
      ->check(CLI::IsMember({"list", "clear"}));
  app.add_flag("--tuning", command.isTuning,
               "The tuning records, not the kernels");
}

static void addFlags(CLI::App &app, DescriptionFlags &flags) {
  addOptional(app, "--device-file", flags.path,
              "The output of 'tilejit devices --json', from any machine")
      ->type_name("FILE");
  addOptional(app, "--device", flags.id,
              "A device in that file (default: the first), or on this machine");
}

/// `plan` is a string, or a vector of them where --plan may be repeated.
template <typename Plan>
static void addFlags(CLI::App &app, PlanFlags &flags, Plan &plan) {
  addOptional(app, "--tile", flags.tile, "The tile shape")->type_name("MxNxK");
  addOptional(app, "--splits", flags.splits,
              "How many workgroups share a reduction, or 'auto'; for decode "
              "also 'balanced' or 'legacy'")
      ->type_name("POLICY");
  app.add_option("--plan", plan, "Any part of a plan, such as 'stages=4'")
      ->type_name("'KEY=VALUE ...'")
      ->allow_extra_args(false);
}

static void addFlags(CLI::App &app, GemmFlags &flags) {
  app.add_flag("--trans-a", flags.transA, "A is stored as [K, M]");
  app.add_flag("--trans-b", flags.transB, "B is stored as [N, K]");
  addOptional(app, "--out-dtype", flags.outDtype,
              "The type of C (default: that of A and B)")
      ->type_name("TYPE");
}

static void addFlags(CLI::App &app, ParameterFlags &flags,
                     const std::string &dtypeHelp) {
  app.add_option("-D", flags.definitions, "Set a parameter of a kernel's file")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  addOptional(app, "--dtype", flags.dtype, dtypeHelp)->type_name("TYPE");
}

static void addFlags(CLI::App &app, ExplainFlags &flags) {
  app.add_flag("-v,--verbose", flags.verbose, "Print the plan");
  app.add_flag("--remarks", flags.remarks,
               "Print the fast paths taken and missed");
}

static void addFlags(CLI::App &app, DevicesCommand &command) {
  addOptional(app, "--device", command.device, "Open and describe only this");
  app.add_flag("--json", command.json, "Print JSON");
}

static void addDeviceFlags(CLI::App &app, auto &command) {
  app.add_option("--device", command.device, kDeviceHelp)
      ->capture_default_str();
  addFlags(app, command.cacheFlags);
  addFlags(app, command.partitionOptions);
}

static void addFlags(CLI::App &app, GemmCommand &command) {
  app.add_option("A", command.pathA, "A .npy file, [M, K]")->required();
  app.add_option("B", command.pathB, "A .npy file, [K, N]")->required();
  app.add_option("-o,--output", command.output, "The .npy file to write")
      ->required();
  addDeviceFlags(app, command);
  addFlags(app, command.gemmFlags);
  addFlags(app, command.planFlags, command.plan);
  addFlags(app, command.explainFlags);
}

static void addFlags(CLI::App &app, DecodeCommand &command) {
  app.add_option("Q", command.queriesPath,
                 "A .npy file, [sequences, heads, dim] or [sequences, tokens, "
                 "heads, dim]")
      ->required();
  app.add_option("K", command.keysPath, "[pages, page size, KV heads, dim]")
      ->required();
  app.add_option("V", command.valuesPath, "The same")->required();
  app.add_option("TABLE", command.tablePath, "int32, [sequences, most pages]")
      ->required();
  app.add_option("LENGTHS", command.lengthsPath, "int32, [sequences]")
      ->required();
  app.add_option("-o,--output", command.output, "The .npy file to write")
      ->required();
  addOptional(app, "--lse", command.logsPath, "Also write the log-sum-exp")
      ->type_name("FILE");
  addOptional(app, "--sinks", command.sinksPath, "float32, [heads]")
      ->type_name("FILE");
  addInteger<int64_t>(
      app, "--window", command.window,
      "The most positions that a token sees, its own among them");
  addReal(app, "--softcap", command.softCap, "Scores become X tanh(score / X)");
  addReal(app, "--scale", command.scale,
          "Of the scores (default: 1/sqrt(dim))");
  addReal(app, "--key-scale", command.keyScale, "Multiplies K");
  addReal(app, "--value-scale", command.valueScale, "Multiplies V");
  app.add_option("--cache-dtype", command.cacheType,
                 "The type of K and V if their files hold untyped bytes")
      ->type_name("TYPE")
      ->capture_default_str();
  addDeviceFlags(app, command);
  addFlags(app, command.planFlags, command.plan);
  addFlags(app, command.explainFlags);
}

static void addFlags(CLI::App &app, RunCommand &command) {
  app.add_option("KERNEL", command.kernel, "A .mlir file")->required();
  app.add_option("ARG", command.arguments,
                 "A .npy file for each view, and a number for each scalar");
  addFlags(app, command.parameterFlags, "The same as -D T=TYPE");
  addDeviceFlags(app, command);
  addFlags(app, command.planFlags, command.plan);
  addFlags(app, command.explainFlags);
}

static void addFlags(CLI::App &app, LayoutCommand &command) {
  app.add_option("ENCODING", command.encoding,
                 "Such as 'R=[] H=[[2,4],[8]] P=[[1.0],[2.0]] Y=[1.1]'")
      ->required();
  addOptional(app, "--slice", command.slice, "Keep a slice of the registers")
      ->type_name("B:E,B:E");
  addOptional(app, "--svg", command.svgPath, "Draw a picture")
      ->type_name("FILE")
      ->excludes(app.add_flag("--json", command.json, "Print JSON"));
}

static void addFlags(CLI::App &app, TargetFlags &flags) {
  app.add_option("--target", flags.targets,
                 "spirv, xe-hpc, xe2, sm_80 or sm_90a, or several")
      ->delimiter(',')
      ->allow_extra_args(false);
  addFlags(app, flags.descriptionFlags);
}

/// Gives the option for the shapes, which is called `shapeName`.
static CLI::Option *addFlags(CLI::App &app, ExampleFlags &flags,
                             const std::string &shapeName) {
  app.add_option(
         "KERNEL", flags.kernel,
         "gemm, linear, grouped, scaled, decode, prefill, or a .mlir file")
      ->required();
  addFlags(app, flags.parameterFlags,
           "The type of the inputs (default: f16), or a file's T");
  addFlags(app, flags.gemmFlags);
  addFlags(app, flags.planFlags, flags.plan);
  return app
      .add_option(shapeName, flags.shapes,
                  "MxNxK; for linear such as "
                  "MxNxK,bias,silu,gated,residual,int4/128; for grouped "
                  "MxNxK,groups=8; for scaled MxNxK,blocks,bias; for decode or "
                  "a file, a case as for bench")
      ->type_name("SHAPE");
}

static void addFlags(CLI::App &app, CompileCommand &command) {
  addFlags(app, command.exampleFlags, "--shape")->allow_extra_args(false);
  addFlags(app, command.targetFlags);
  app.add_option("-o,--output", command.output,
                 "A .spv, .spvasm or .ptx file, or else a bundle")
      ->required();
  app.add_flag("--append", command.appends, "Add to the bundle that is there");
  addFlags(app, command.explainFlags);
}

static void addFlags(CLI::App &app, PlanKernelCommand &command) {
  addFlags(app, command.exampleFlags, "SHAPE");
  addFlags(app, command.targetFlags);
}

static void addFlags(CLI::App &app, TuneCommand &command) {
  addFlags(app, command.exampleFlags, "SHAPE")->required();
  addOptional(app, "--device", command.device, kDeviceHelp);
  addFlags(app, command.partitionOptions);
  addInteger<int>(
      app, "--plans", command.planCount,
      fmt::format("The most plans to time (default: {})", command.planCount));
}

static void addFlags(CLI::App &app, PlanRowsCommand &command) {
  addInteger<int64_t>(app, "--rows", command.rows, "The rows to share")
      ->required();
  addInteger<int64_t>(app, "--align", command.align,
                      "Cut at multiples of this (default: 1)");
  addInteger<int>(app, "--sub-devices", command.subDevices,
                  "Plan for this many equal sub-devices");
  addFlags(app, command.descriptionFlags);
  addFlags(app, command.partitionOptions);
  app.add_flag("--json", command.json, "Print JSON");
}

static void addFlags(CLI::App &app, PlanSplitsCommand &command) {
  addOptional(app, "--policy", command.policy,
              "balanced, auto, legacy or a count (default: as for decode)");
  addInteger<uint32_t>(app, "--units", command.units,
                       "The whole device's compute units");
  addInteger<uint32_t>(app, "--heads", command.heads, "The query heads")
      ->required();
  addInteger<uint32_t>(app, "--kv-heads", command.kvHeads,
                       "For balanced (default: the query heads)");
  addInteger<uint32_t>(app, "--ref-seqs", command.sequences,
                       "For legacy: the largest batch (default: 1)");
  addFlags(app, command.descriptionFlags);
  app.add_flag("--json", command.json, "Print JSON");
}

static void addFlags(CLI::App &app, BenchCommand &command) {
  app.add_option("SHAPE", command.shapes,
                 "MxNxK; or 'decode' and cases such as 8x4096,heads=32/8; or "
                 "for --kernel such as M=4096,N=1000");
  addOptional(app, "--kernel", command.kernel, "Time this, not the GEMM")
      ->type_name("FILE.mlir");
  app.add_flag("--beside-gemm", command.besideGemm,
               "Time the GEMM on the kernel's matrices as its peer")
      ->needs("--kernel");
  app.add_flag("--beside-whole", command.besideWhole,
               "On SM partitions, time the undivided card as the peer")
      ->excludes("--kernel");
  app.add_option("--shapes", command.shapeFiles, "A file of shapes, one a line")
      ->type_name("FILE")
      ->allow_extra_args(false);
  addFlags(app, command.parameterFlags,
           "The type of A and B (default: bf16), or a file's T");
  addOptional(app, "--device", command.device, kDeviceHelp);
  addFlags(app, command.partitionOptions);
  addOptional(app, "--json", command.jsonPath, "Also write the figures here")
      ->type_name("FILE");
  addFlags(app, command.gemmFlags);
  addFlags(app, command.planFlags, command.plans);
}

static void addFlags(CLI::App &app, SelftestCommand &command) {
  addOptional(app, "--device", command.device,
              "The device to test (default: the first GPU, or else ze:0)");
  app.add_flag("--quick", command.quick, "Run a few tests and small shapes");
  app.add_option("--filter", command.filters,
                 "Run only the tests whose names hold this")
      ->type_name("TEXT")
      ->allow_extra_args(false);
  addInteger<int>(
      app, "--timeout", command.timeoutSeconds,
      fmt::format("The seconds that one test may take (default: {})",
                  command.timeoutSeconds));
  addOptional(app, "--suite", command.program,
              "The path of tilejit-conformance (default: beside this program)")
      ->type_name("FILE");
}

/// Once the line has parsed, the command that it names sets `status`.
template <typename Command>
static void addCommand(CLI::App &app, Status &status, const std::string &name,
                       const std::string &help) {
  auto command = std::make_shared<Command>();
  CLI::App &subcommand = *app.add_subcommand(name, help);
  addFlags(subcommand, *command);
  subcommand.callback([command, &status] { status = command->run(); });
}

/// In reverse, as CLI11 takes them. It would read `-inf` or `-.5` as flags, so
/// those get a space in front.
static std::vector<std::string> getWords(int argc, char **argv) {
  std::vector<std::string> words;
  for (int index = argc - 1; index > 0; --index) {
    std::string_view word = argv[index];
    bool looksLikeFlag =
        word.starts_with('-') && isNumber(word) && !llvm::isDigit(word[1]);
    words.push_back(fmt::format("{}{}", looksLikeFlag ? " " : "", word));
  }
  return words;
}

static int run(int argc, char **argv) {
  CLI::App app("A JIT compiler for GPU kernels written in tiles", "tilejit");
  app.set_version_flag("--version", "tilejit " TILEJIT_VERSION);
  // Were one required, CLI11 would not name a command that is misspelt.
  app.require_subcommand(0, 1);
  Status status = Success();
  addCommand<DevicesCommand>(app, status, "devices", "List the devices");
  addCommand<GemmCommand>(app, status, "gemm", "Multiply two .npy matrices");
  addCommand<DecodeCommand>(app, status, "decode",
                            "Attend to a paged cache in .npy files");
  addCommand<RunCommand>(app, status, "run", "Run a kernel on .npy files");
  addCommand<CompileCommand>(app, status, "compile",
                             "Compile a kernel, with no device");
  addCommand<BundleCommand>(app, status, "bundle",
                            "List the kernels of a bundle");
  addCommand<CacheCommand>(app, status, "cache",
                           "List or clear the disk cache");
  addCommand<LayoutCommand>(app, status, "layout",
                            "Show which thread holds which element of a tile");
  CLI::App &plan =
      *app.add_subcommand("plan", "Show how work is divided, with no device");
  plan.require_subcommand(0, 1);
  addCommand<PlanRowsCommand>(plan, status, "rows",
                              "Show each sub-device's share of the rows");
  addCommand<PlanSplitsCommand>(plan, status, "splits",
                                "Show a split policy's count");
  addCommand<PlanKernelCommand>(plan, status, "kernel",
                                "Show a kernel's plan, and the reasons for it");
  addCommand<TuneCommand>(app, status, "tune",
                          "Time a kernel's likeliest plans, and keep the best");
  addCommand<BenchCommand>(app, status, "bench",
                           "Check and time GEMMs, decode, or a kernel's file");
  addCommand<SelftestCommand>(app, status, "selftest",
                              "Test and time a device, and print a report");
  try {
    app.parse(getWords(argc, argv));
    if (app.get_subcommands().empty())
      throw CLI::RequiredError("A command");
    if (plan.parsed() && plan.get_subcommands().empty())
      throw CLI::RequiredError("What to plan, 'kernel', 'rows' or 'splits',");
  } catch (const CLI::Success &request) {
    std::ostringstream text;
    app.exit(request, text);
    status = writeStandardOutput(text.str());
  } catch (const CLI::ParseError &error) {
    printDiagnostic("error", fmt::format("{} (see --help)", error.what()));
    return kBadUsage;
  }
  if (status)
    return 0;
  printDiagnostic("error", status.error().message);
  return kFailure;
}

int main(int argc, char **argv) {
  guardStandardStreams();
  try {
    return run(argc, argv);
  } catch (const std::bad_alloc &) {
    printDiagnostic("error", "out of host memory");
  } catch (const std::exception &error) {
    printDiagnostic("error", error.what());
  }
  return kFailure;
}
