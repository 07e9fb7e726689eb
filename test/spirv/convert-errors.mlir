// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-convert-to-spirv

// expected-error @below {{expected a function with a body, tile.plan and tile.threads; run tile-distribute first}}
func.func @not_from_a_kernel() {
  return
}

// -----

#plan = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>

func.func @instruction_of_another_target() attributes {tile.plan = #plan, tile.threads = 16, tile.shared_bytes = 0, tile.cluster = 1} {
  // expected-error @below {{'tile.lane.instruction' has no lowering for this target}}
  tile.lane.instruction "bar.sync 0;"() : () -> ()
  return
}
