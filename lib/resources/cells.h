// SPDX-License-Identifier: Apache-2.0
//
// What the cells of several kinds' tables have in common. Each gives "<none>" for nothing.
#pragma once

#include <string>

#include "keelson/meta/selector.h"

namespace keelson::resources {

std::string OrNone(std::string text);
std::string FormatLabels(const StringMap& labels);
std::string FormatSelector(const meta::v1::LabelSelector& selector);

}  // namespace keelson::resources
