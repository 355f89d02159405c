// A diagnosis as the command line and Python report it. The keys are the structs' members.
#pragma once

#include <tcgen05/diagnose.h>

#include "io/json.h"

namespace tcgen05::io {

/// With a `pointer`, each example of an unexplained word also has its text as `explain`.
Json diagnosis_json(const Diagnosis& diagnosis, const WordPointer& pointer = {});

/// A configuration file that has the datapaths which were found, and no other setting.
std::string diagnosis_config(const Diagnosis& diagnosis);

}  // namespace tcgen05::io
