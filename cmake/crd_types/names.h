// SPDX-License-Identifier: Apache-2.0
//
// Identifiers that protoc and a C++ compiler accept, from names that may be any text.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace keelson::crd_types {

// "issuerRef" and "issuer-ref" are "IssuerRef". Never empty, but it may start with a digit.
std::string CamelCase(std::string_view name);

// `name` with "_" for each run of other characters than letters and digits, "x" before a leading
// digit, and "_" after a keyword or a macro.
std::string Identifier(std::string_view name);

// The JSON name that protoc gives to a field that states none.
std::string DefaultJsonName(std::string_view field);

// Whether protoc takes it for a field's `json_name`.
bool CanBeJsonName(std::string_view property);

// What decides the accessors that a field gets.
enum class Accessors { kNumber, kPointer, kList, kMap };

// The field for each property of one object: its name in snake case, with "_" added where that or
// one of its accessors is taken, or else "_2", "_3" and so on.
std::map<std::string, std::string> FieldNames(const std::map<std::string, Accessors>& properties);

// Takes `name`, or else the first of name2, name3 and so on that is free.
std::string TakeName(const std::string& name, std::set<std::string>& taken);

}  // namespace keelson::crd_types
