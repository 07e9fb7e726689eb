// Rotary position embedding, in the form that pairs element d of a head with
// element d + D. A head has 2 D elements, and is given as its two halves:
//
//   y[t, h, 0, d] = x[t, h, 0, d] cos[t, d] - x[t, h, 1, d] sin[t, d]
//   y[t, h, 1, d] = x[t, h, 1, d] cos[t, d] + x[t, h, 0, d] sin[t, d]
//
// y may be x.

!Heads = !tile.view<TOKENS x HEADS x 2 x D x T>
!Table = !tile.view<TOKENS x D x f32>
!Half = !tile.tile<BT x BH x 1 x BD x T>
!Wide = !tile.tile<BT x BH x 1 x BD x f32>
!Angles = !tile.tile<BT x BD x f32>
!Thin = !tile.tile<BT x 1 x BD x f32>

func.func @load_for_each_head(%table: !Table, %t: index, %d: index) -> !Wide {
  %angles = tile.load %table[%t, %d] : !Table -> !Angles
  %thin = tile.broadcast %angles along 1 : !Angles to !Thin
  %wide = tile.broadcast %thin along 1 : !Thin to !Wide
  return %wide : !Wide
}

tile.kernel @rope<T: type, BT: int, BH: int, BD: int covers D,
                  TOKENS: size, HEADS: size, D: size>(
    %x: !Heads, %cos: !Table, %sin: !Table, %y: !Heads) {
  tile.for_tiles (%t, %h) over [TOKENS, HEADS] step [BT, BH] {
    %c0 = tile.constant 0 : index
    %c1 = tile.constant 1 : index
    %low = tile.load %x[%t, %h, %c0, %c0] : !Heads -> !Half
    %high = tile.load %x[%t, %h, %c1, %c0] : !Heads -> !Half
    %cosines = func.call @load_for_each_head(%cos, %t, %c0) : (!Table, index, index) -> !Wide
    %sines = func.call @load_for_each_head(%sin, %t, %c0) : (!Table, index, index) -> !Wide
    %u = tile.convert %low : !Half to !Wide
    %v = tile.convert %high : !Half to !Wide

    %u_cos = tile.mul %u, %cosines : !Wide
    %v_sin = tile.mul %v, %sines : !Wide
    %new_u = tile.sub %u_cos, %v_sin : !Wide
    %u_sin = tile.mul %u, %sines : !Wide
    %new_v = tile.fma %v, %cosines, %u_sin : !Wide

    %new_low = tile.convert %new_u : !Wide to !Half
    %new_high = tile.convert %new_v : !Wide to !Half
    tile.store %new_low, %y[%t, %h, %c0, %c0] : !Half, !Heads
    tile.store %new_high, %y[%t, %h, %c1, %c0] : !Half, !Heads
  }
}
