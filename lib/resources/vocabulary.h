// SPDX-License-Identifier: Apache-2.0
//
// The words of keelson/rules that nearly every kind's file uses.
#pragma once

#include "keelson/rules/field.h"

namespace keelson::resources {

using rules::Contains;
using rules::Field;
using rules::IsAnyOf;
using rules::List;
using rules::Same;
using rules::ShownValue;

}  // namespace keelson::resources
