// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "keelson/runtime/field_converter.h"
#include "runtime/types/plan.h"

namespace keelson {
namespace runtime {

// A field, after the single messages that lead to it.
using FieldChain = std::vector<const FieldPlan*>;

// How one message type becomes another.
struct ConversionPlan {
  struct Step {
    FieldChain from;
    FieldChain to;
    // For the values. Null when they are of one type, and so are copied.
    const ConversionPlan* inner = nullptr;
  };

  std::vector<Step> steps;
  std::vector<FieldChain> handled;
  std::vector<FieldConverter::Builder::Hook> hooks;
};

}  // namespace runtime

struct FieldConverter::Plans {
  std::map<std::pair<const runtime::Descriptor*, const runtime::Descriptor*>,
           runtime::ConversionPlan>
      by_types;
};

}  // namespace keelson
