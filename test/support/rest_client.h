// SPDX-License-Identifier: Apache-2.0
//
// Plain requests to a server, with bodies written as YAML and answers read as Values.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "keelson/base/json.h"
#include "keelson/base/yaml.h"
#include "keelson/http/transport.h"
#include "support/check.h"

namespace keelson::test {

inline Value Yaml(const std::string& text) { return Ok(ParseYaml(text)); }

struct Answer {
  int code = 0;
  Value body;  // A string, if it was not JSON.
  std::vector<std::string> warnings;

  const Value& operator[](std::string_view key) const { return body[key]; }

  // The causes of a failure, sorted and without repeats: "Required spec.containers[0].name".
  std::vector<std::string> Causes() const;
};

class RestClient {
 public:
  explicit RestClient(std::shared_ptr<http::Transport> transport)
      : transport_(std::move(transport)) {}

  Answer Send(http::Request request) const;
  // A null body is not sent.
  Answer Send(std::string method, std::string path, const Value& body,
              std::string content_type = "application/json") const;

  Answer Get(std::string path) const { return Send("GET", std::move(path), nullptr); }
  Answer Post(std::string path, const std::string& yaml) const {
    return Send("POST", std::move(path), Yaml(yaml));
  }
  Answer Put(std::string path, const Value& body) const {
    return Send("PUT", std::move(path), body);
  }
  Answer MergePatch(std::string path, const std::string& yaml) const {
    return Send("PATCH", std::move(path), Yaml(yaml), "application/merge-patch+json");
  }
  Answer Delete(std::string path, const std::string& options = "") const {
    return Send("DELETE", std::move(path), Yaml(options));
  }

  // Whether a GET comes to be answered with that code.
  bool Awaits(const std::string& path, int code) const;
  // The created object, or the end of the test case.
  Value Create(std::string path, const std::string& yaml) const;
  // The columns' names and the first row's cells, as a map.
  Value TableRow(std::string path) const;

 private:
  std::shared_ptr<http::Transport> transport_;
};

}  // namespace keelson::test
