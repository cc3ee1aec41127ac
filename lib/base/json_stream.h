// SPDX-License-Identifier: Apache-2.0
//
// JSON without a tree: the one reader that everything shares, and the pieces of a writer.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "keelson/base/json.h"
#include "keelson/base/value.h"

namespace keelson {

// Receives the parts of well-formed JSON in order. Returning false stops the reader.
//
// Text is unescaped and valid UTF-8, and the views stay valid until the reader returns. A key may
// come twice.
class JsonHandler {
 public:
  virtual ~JsonHandler() = default;

  virtual bool Null() = 0;
  virtual bool Bool(bool value) = 0;
  // As it was written; see ParseJsonInt and ParseJsonDouble.
  virtual bool Number(std::string_view text) = 0;
  virtual bool String(std::string_view text) = 0;
  virtual bool StartMap() = 0;
  virtual bool Key(std::string_view key) = 0;
  virtual bool EndMap() = 0;
  virtual bool StartArray() = 0;
  virtual bool EndArray() = 0;
};

// Reads exactly one value. Invalid UTF-8 and unpaired surrogates read as U+FFFD.
//
// InvalidArgument: malformed, nested deeper than kMaxNestingDepth, or a number that no double can
// hold; the message gives the line and column.
// Aborted: the handler returned false; the message is only the position, "line 1, column 9".
absl::Status ReadJson(std::string_view text, JsonHandler& handler);

// Likewise for any number of values back to back, as in a file. There, half of a surrogate pair is
// an error, once `handler` has had them all.
absl::Status ReadJsonSequence(std::string_view text, JsonHandler& handler);

// Nothing for "1.0", "1e3" or more than 64 bits: Kubernetes takes none of them for an integer.
std::optional<std::int64_t> ParseJsonInt(std::string_view text);
// Correctly rounded. Infinite when too large, which no number from the reader is.
double ParseJsonDouble(std::string_view text);
// An integer where ParseJsonInt gives one, and otherwise a double.
Value ParseJsonNumber(std::string_view text);

// Builds trees. Another handler can pass it the events of a part that has no fixed shape.
class ValueBuilder final : public JsonHandler {
 public:
  explicit ValueBuilder(const ParseOptions& options = {}) : options_(options) {}

  bool Null() override;
  bool Bool(bool value) override;
  bool Number(std::string_view text) override;
  bool String(std::string_view text) override;
  bool StartMap() override;
  bool Key(std::string_view key) override;
  bool EndMap() override;
  bool StartArray() override;
  bool EndArray() override;

  // Whether every map and array that started has ended.
  bool complete() const { return open_.empty(); }
  // Removes and returns the newest value, or all of them. Only when complete, and the first only
  // when there is one.
  Value Take();
  std::vector<Value> TakeAll();

 private:
  struct Open {
    bool is_map;
    std::size_t first_value;
    std::size_t first_key;
  };

  std::string PathOfInnermost() const;

  ParseOptions options_;
  std::vector<Open> open_;
  // The parts of all open containers, so that each container is allocated once, at its final size.
  std::vector<Value> values_;
  std::vector<std::string> keys_;
};

// These write the bytes that kube-apiserver writes. A string gets its quotes; `<`, `>` and `&` are
// escaped, and invalid UTF-8 becomes U+FFFD.
void AppendJsonString(std::string& out, std::string_view text);
void AppendJsonInt(std::string& out, std::int64_t number);
void AppendJsonDouble(std::string& out, double number);  // "null" unless finite.
void AppendJson(std::string& out, const Value& value);   // Compact.

}  // namespace keelson
