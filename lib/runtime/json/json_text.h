// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/json_stream.h"

namespace keelson::runtime {

// Appends the parts of one value as compact JSON.
class JsonTextWriter final : public JsonHandler {
 public:
  explicit JsonTextWriter(std::string& out) : out_(out), start_(out.size()) {}

  bool Null() override { return Verbatim("null"); }
  bool Bool(bool value) override { return Verbatim(value ? "true" : "false"); }
  bool Number(std::string_view text) override { return Verbatim(text); }
  bool String(std::string_view text) override {
    Separate();
    AppendJsonString(out_, text);
    return true;
  }
  bool StartMap() override { return Open('{'); }
  bool Key(std::string_view key) override { return String(key) && Put(':'); }
  bool EndMap() override { return Put('}'); }
  bool StartArray() override { return Open('['); }
  bool EndArray() override { return Put(']'); }

  // A value, or a key with its colon, that is compact JSON already.
  bool Verbatim(std::string_view json) {
    Separate();
    out_ += json;
    return true;
  }

 private:
  void Separate() {
    if (out_.size() == start_) return;
    const char last = out_.back();
    if (last != '{' && last != '[' && last != ':') out_ += ',';
  }
  bool Open(char bracket) {
    Separate();
    return Put(bracket);
  }
  bool Put(char c) {
    out_ += c;
    return true;
  }

  std::string& out_;
  std::size_t start_;
};

// True only for JSON that JsonTextWriter would write just so, though not for all of it. Many times
// faster than reading it; `managedFields`, the bulk of most objects, passes.
bool IsPlainCompactJson(std::string_view text);

// Passes the parts of a tree to a handler, until that returns false.
bool ReplayValue(const Value& value, JsonHandler& handler);

}  // namespace keelson::runtime
