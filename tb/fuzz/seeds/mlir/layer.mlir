!mxfp4 = !tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>
func.func @layer(%x: tensor<?x2x32xbf16>, %w: tensor<1x3x32x!mxfp4>) -> tensor<?x2x3xf32> {
  %zx = "tosa.const"() <{values = dense<0.0> : tensor<1xbf16>}> : () -> tensor<1xbf16>
  %zw = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %y = tosa.matmul_t %x, %w, %zx, %zw
      : (tensor<?x2x32xbf16>, tensor<1x3x32x!mxfp4>, tensor<1xbf16>, tensor<1xf32>) -> tensor<?x2x3xf32>
  return %y : tensor<?x2x3xf32>
}
