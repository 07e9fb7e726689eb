#ifndef TILEJIT_EXAMPLES_LLAMA_GRAPH_H
#define TILEJIT_EXAMPLES_LLAMA_GRAPH_H

#include "Pass.h"

/// What runs `pass` again: on an undivided CUDA device, one captured graph. The
/// pass must outlive it.
std::function<void()> record(const tilejit::Device &device, const Pass &pass);

#endif // TILEJIT_EXAMPLES_LLAMA_GRAPH_H
