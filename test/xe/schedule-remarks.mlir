// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-xe-anchor-products \
// RUN:   --tile-assign-distributions --tile-xe-schedule

#xe = #tile.plan<xe2, subgroups = 1, subgroup_size = 16, shared_limit = 65536>

tile.kernel @single_precision() attributes {plan = #xe} {
  tile.for_tiles (%i) over [256] step [64] {
    %a = tile.iota 0 : !tile.tile<16x16xf32>
    // expected-remark @below {{no DPAS: it sums products of f16 or bf16 in f32}}
    %b = tile.mma %a, %a, %a : !tile.tile<16x16xf32>, !tile.tile<16x16xf32>, !tile.tile<16x16xf32>
  }
}

// -----

#xe = #tile.plan<xe2, subgroups = 1, subgroup_size = 16, shared_limit = 65536>

tile.kernel @odd_shape() attributes {plan = #xe} {
  tile.for_tiles (%i) over [256] step [64] {
    %a = tile.iota 0 : !tile.tile<8x8xf16>
    %sum = tile.iota 0 : !tile.tile<8x8xf32>
    // expected-remark @below {{no DPAS: it needs a tile whose columns and depth are multiples of 16}}
    %b = tile.mma %a, %a, %sum : !tile.tile<8x8xf16>, !tile.tile<8x8xf16>, !tile.tile<8x8xf32>
  }
}

// -----

#xe = #tile.plan<xe2, subgroups = 1, subgroup_size = 16, shared_limit = 65536>

!Factor = !tile.tile<16x16xf16>
!Sum = !tile.tile<16x16xf32, #tile.dist<[16 lane0], [16 reg0]>>

tile.kernel @distribution_of_the_user() attributes {plan = #xe} {
  tile.for_tiles (%i) over [256] step [64] {
    %a = tile.iota 0 : !Factor
    %sum = tile.iota 0 : !Sum
    // expected-remark @below {{no DPAS: the accumulator's lanes do not hold 16 neighbouring columns}}
    %b = tile.mma %a, %a, %sum : !Factor, !Factor, !Sum
  }
}

// -----

#xe = #tile.plan<xe2, subgroups = 2, subgroup_size = 16, shared_limit = 65536>

!Plain = !tile.view<256x256xf16, contiguous 1, align 16, line 8>
!Blocks = !tile.view<256x256xf16, contiguous 1, align 16, line 8, blocks>
!Out = !tile.view<256x256xf32, contiguous 1, align 16, line 4, blocks>
!Factor = !tile.tile<32x32xf16>
!Sum = !tile.tile<32x32xf32>

tile.kernel @operands(%plain: !Plain, %x: !Blocks, %y: !Out, %any: index) attributes {plan = #xe} {
  tile.for_tiles (%i) over [256] step [64] {
    %one = tile.constant 1 : f16
    %zeros = tile.constant 0 : !Sum
    // expected-remark @below {{moved by 2D blocks}}
    %a = tile.load %x[%i, %i] : !Blocks -> !Factor
    // expected-remark @below {{not by blocks: the view is not known to start on 64 bytes}}
    %b = tile.load %plain[%i, %i] : !Plain -> !Factor
    // expected-remark @below {{not by blocks: the fill is not 0}}
    %c = tile.load %x[%i, %i] fill %one : !Blocks -> !Factor
    // expected-remark @below {{not by blocks: the window is not known to start on 4 bytes}}
    %d = tile.load %x[%i, %any] : !Blocks -> !Factor
    // expected-remark @below {{multiplied by DPAS}}
    %ab = tile.mma %a, %b, %zeros : !Factor, !Factor, !Sum
    // expected-remark @below {{multiplied by DPAS}}
    %sum = tile.mma %c, %d, %ab : !Factor, !Factor, !Sum
    // expected-remark @below {{moved by 2D blocks}}
    tile.store %sum, %y[%i, %i] : !Sum, !Out
  }
}

// -----

#other = #tile.plan<spirv, subgroups = 1, subgroup_size = 16, shared_limit = 65536>

// expected-error @below {{expected a plan for xe-hpc or xe2}}
tile.kernel @other_target() attributes {plan = #other} {
  tile.for_tiles (%i) over [256] step [64] {
  }
}

// -----

#xe = #tile.plan<xe2, subgroups = 1, subgroup_size = 16, shared_limit = 65536>

!Plain = !tile.view<256x256xf32, contiguous 1, align 16, line 4>
!Factor = !tile.tile<16x16xf16>
!Sum = !tile.tile<16x16xf32>

tile.kernel @unaligned_result(%y: !Plain) attributes {plan = #xe} {
  tile.for_tiles (%i) over [256] step [64] {
    %a = tile.iota 0 : !Factor
    %b = tile.iota 1 : !Factor
    %zeros = tile.constant 0 : !Sum
    // expected-remark @below {{multiplied by DPAS}}
    %sum = tile.mma %a, %b, %zeros : !Factor, !Factor, !Sum
    // expected-remark @below {{no 2D blocks: the view is not known to start on 64 bytes}}
    tile.store %sum, %y[%i, %i] : !Sum, !Plain
  }
}
