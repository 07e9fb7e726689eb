// y = x^T. The compiler sees that the two views run along different axes of the
// tile, and turns it in shared memory so that both are read and written in lines.

!In = !tile.view<M x N x T>
!Out = !tile.view<N x M x T>
!Block = !tile.tile<BM x BN x T>
!Turned = !tile.tile<BN x BM x T>

tile.kernel @transpose<T: type, BM: int, BN: int, M: size, N: size>(%x: !In, %y: !Out) {
  tile.for_tiles (%m, %n) over [M, N] step [BM, BN] {
    %block = tile.load %x[%m, %n] : !In -> !Block
    %turned = tile.transpose %block [1, 0] : !Block to !Turned
    tile.store %turned, %y[%n, %m] : !Turned, !Out
  }
}
