// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <initializer_list>
#include <sstream>
#include <string>
#include <string_view>

namespace keelson::test {

// The value of the sample in a scrape's `text` that has this name, and these among its labels, each
// written `name="value"`. The values of several are joined by spaces; with none it is empty.
inline std::string SampleOf(const std::string& text, const std::string& name,
                            std::initializer_list<std::string_view> labels = {}) {
  std::string values;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    bool matches = line.starts_with(name + "{") || line.starts_with(name + " ");
    for (const std::string_view label : labels) {
      const std::string wanted(label);
      matches = matches && (line.find("{" + wanted) != std::string::npos ||
                            line.find("," + wanted) != std::string::npos);
    }
    if (matches) values += line.substr(line.rfind(' ') + (values.empty() ? 1 : 0));
  }
  return values;
}

}  // namespace keelson::test
