// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{expected an owner such as sub0, lane1 or reg0, but found 'warp0'}}
func.func private @unknown_owner() attributes {value = #tile.dist<[4 warp0]>}

// -----

// expected-error @below {{two digits are lane0}}
func.func private @place_taken_twice() attributes {value = #tile.dist<[4 lane0], [4 lane0]>}

// -----

// expected-error @below {{a radix must be at least 1, but one is 0}}
func.func private @radix_of_zero() attributes {value = #tile.dist<[0 lane0]>}

// -----

// expected-error @below {{replica digit 0.0 must belong to a partition}}
func.func private @copies_in_registers() attributes {value = #tile.dist<[4 lane0], copies [2 reg0]>}

// -----

// expected-error @below {{threads times registers exceed the limit}}
func.func private @too_many_slots() attributes {value = #tile.dist<[65536 lane0, 65536 reg0]>}

// -----

// expected-error @below {{expected 'P' at column 8}}
func.func private @encoding_cut_short() attributes {value = #tile.dist<"H=[[4]]">}

// -----

// expected-error @below {{there are 3 partitions}}
func.func private @three_partitions() attributes {value = #tile.dist<"H=[[4]] P=[[],[],[1.0]] Y=[]">}

// -----

#row = #tile.dist<[16 lane0, 4 reg0]>
#fragment = #tile.dist<[2 reg0, 8 lane0], [4 lane1, 2 reg1]>

// expected-error @below {{cannot embed a distribution of rank 2 in one of rank 1}}
func.func private @embed_of_another_rank() attributes {value = #tile.dist<embed(#row, #fragment)>}

// -----

#row = #tile.dist<[16 lane0, 4 reg0]>

// expected-error @below {{expected distinct axes below 1, but found [1]}}
func.func private @reduce_of_missing_axis() attributes {value = #tile.dist<reduce(#row, [1])>}

// -----

#row = #tile.dist<[16 lane0, 4 reg0]>

// expected-error @below {{do not divide among the 16 threads}}
func.func private @slice_that_splits_threads() attributes {value = #tile.dist<slice(#row, [0], [8])>}

// -----

// expected-error @below {{expected contiguous axis 0 or 1, but found 2}}
func.func private @contiguous_axis_of_no_matrix() attributes {value = #tile.shared_layout<contiguous = 2>}

// -----

// expected-error @below {{expected either a swizzle of 32, 64 or 128, or a pad of at most 128}}
func.func private @swizzle_and_pad() attributes {value = #tile.shared_layout<contiguous = 1, swizzle = 64, pad = 8>}

// -----

// expected-error @below {{expected 'type', 'int' or 'size', but found 'float'}}
func.func private @unknown_parameter_kind() attributes {value = #tile.declaration<T: float>}

// -----

// expected-error @below {{splits must be from 1 to 1024, but is 0}}
func.func private @no_splits() attributes {value = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 0, splits = 0>}

// -----

// expected-error @below {{target sm_80 has no subgroups of 16}}
func.func private @subgroup_size_of_another_target() attributes {value = #tile.plan<sm_80, subgroups = 1, subgroup_size = 16, shared_limit = 0>}

// -----

// expected-error @below {{unknown target 'sm_13'}}
func.func private @unknown_target() attributes {value = #tile.plan<sm_13, subgroups = 1>}

// -----

// expected-error @below {{a spread of 3 needs sm_90a, and must divide the subgroups}}
#plan = #tile.plan<sm_90a, subgroups = 4, subgroup_size = 32, shared_limit = 65536, spread = 3>
