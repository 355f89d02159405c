// What the words leave open, and the vectors that would close it.
#pragma once

#include <tcgen05/diagnose.h>

#include "verify/diagnose/space.h"

namespace tcgen05::diagnosis {

/// Fills `undecided`, `deciding_vectors` and `named`. `explained` holds words that `path` gets
/// right, and the new vectors have the shape of `like`.
void find_undecided(OperationDiagnosis& found, const Datapath& path, const Space& space,
                    Sample& explained, const TestVector& like);

}  // namespace tcgen05::diagnosis
