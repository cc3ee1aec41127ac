// SPDX-License-Identifier: Apache-2.0
#include "support/rest_client.h"

#include <set>

#include "absl/strings/strip.h"

namespace keelson::test {

std::vector<std::string> Answer::Causes() const {
  std::set<std::string> causes;
  for (const Value& cause : body["details"]["causes"].as_array()) {
    causes.insert(std::string(absl::StripPrefix(cause["reason"].as_string(), "FieldValue")) + " " +
                  cause["field"].as_string());
  }
  return {causes.begin(), causes.end()};
}

Answer RestClient::Send(http::Request request) const {
  const Context ctx = TestContext();
  const auto reply = Ok(transport_->Send(ctx, std::move(request)));
  const std::string text = Ok(reply->ReadAll(ctx));
  Answer answer{.code = reply->status(), .body = ParseJson(text).value_or(text)};
  for (const std::string_view warning : reply->headers().GetAll("Warning")) {
    answer.warnings.emplace_back(warning);
  }
  return answer;
}

Answer RestClient::Send(std::string method, std::string path, const Value& body,
                        std::string content_type) const {
  http::Request request{.method = std::move(method), .target = std::move(path)};
  if (!body.is_null()) {
    request.headers = {{"Content-Type", std::move(content_type)}};
    request.body = ToJson(body);
  }
  return Send(std::move(request));
}

bool RestClient::Awaits(const std::string& path, int code) const {
  const Context ctx = TestContext();
  while (Get(path).code != code) {
    if (!ctx.Sleep(absl::Milliseconds(2)).ok()) return false;
  }
  return true;
}

Value RestClient::Create(std::string path, const std::string& yaml) const {
  Answer answer = Post(std::move(path), yaml);
  INFO(answer.body);
  REQUIRE(answer.code == 201);
  return std::move(answer.body);
}

Value RestClient::TableRow(std::string path) const {
  const Answer table =
      Send({.target = std::move(path),
            .headers = {{"Accept", "application/json;as=Table;g=meta.k8s.io;v=v1"}}});
  const Value::Array& columns = table["columnDefinitions"].as_array();
  const Value::Array& cells = table["rows"].as_array().at(0)["cells"].as_array();
  REQUIRE(cells.size() == columns.size());
  Value row;
  for (std::size_t i = 0; i < cells.size(); ++i)
    row.Ensure(columns[i]["name"].as_string()) = cells[i];
  return row;
}

}  // namespace keelson::test
