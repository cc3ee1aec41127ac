// SPDX-License-Identifier: Apache-2.0
//
// Kilns that are valid, or nearly so. One seed gives the same ones on every platform.
#pragma once

#include <cstdint>
#include <random>
#include <span>

#include "support/rest_client.h"

namespace keelson::test {

// Two YAML lists of what a field may be given: usually accepted, and usually not.
struct KilnField {
  const char* name;
  const char* fair;
  const char* foul;
};

inline constexpr KilnField kKilnSpecFields[] = {
    {"potter", "[ann, bo, c-3]", "['', Ann, nobody, 5, null, a.b]"},
    {"burners", "[0, 1, 9, null]", "[-1, 10, 1.5, '2', 3000000000, true]"},
    {"fuel", "[Gas, Wood, null]", "['', Coal, 1]"},
    {"serial", "[a, a, a, '']", "[b, 7]"},
    {"glaze", "[ash, ééééé, ab]", "['', a, celadon, Ash, [ash]]"},
    {"heat", "[0.75, 1, 1299.5, 1000]", "[0.5, 0, 1300, -3.5, hot]"},
    {"damp", "[0, 0.1, 0.03]", "[0.11, -0.1, 1, 1.0e+39]"},
    {"shelves", "[0, -2147483648, 1]", "[37, 2147483647, 2147483648, -2147483649]"},
    {"bricks", "[0, 5, 4294967295]", "[3, -5, 4294967300]"},
    {"firings", "[0, 5, 5, 9223372036854775807]", "[-1, 0.5, many]"},
    {"vented", "[true, false, null]", "['true', 0]"},
    {"door", "[Front, Top]", "[Side, '', 1]"},
    {"colors", "[[red], [red, blue, ''], null]",
     "[[], [a, a], [a, b, c, d], [lead], [ultramarine], [null], red, [1]]"},
    {"pots", "[[], [{name: a}], [{name: b, size: 9}, {name: a, size: null}], [{name: '', lid: 1}]]",
     "[[{}], [{name: a}, {name: a}], [{name: a, size: 0}], [null], {name: a},"
     " [{name: a, size: 9}, {name: b, size: 9}], [{name: a}, {name: b}, {name: c}, {name: d}]]"},
    {"cones", "[[], [0], [1, 1], null]", "[[null], [a], [2147483648], 6]"},
    {"labels", "[{}, {a: b}, {example.com/A: '', b: c}, {a: null}]",
     "[{a: '-'}, {'-': a}, {a: 1}, {a: a, b: b, c: c}, []]"},
    {"spares", "[{a: {name: a}}, {a: {name: a, size: 3, lid: 1}, b: null}]",
     "[{}, {a: {}}, {a: {name: a, size: 0}}, {a: 1}]"},
    {"helpers",
     "[{}, {matchLabels: {}}, {matchExpressions: [{key: a, operator: Exists, values: []}]},"
     " {matchExpressions: [{key: a, operator: In, values: [b]}]}]",
     "[{matchExpressions: [{key: a, operator: In}]}, {matchExpressions: [{key: a}]},"
     " {matchExpressions: [{key: a, operator: Like}]}, {matchLabels: {a/b/c: d}}]"},
    {"sand", "['', fine, null]", "[1]"},
    {"tiles", "[null, null, null, 0]", "[4, a]"},
    {"mail", "[a@example.com]", "['', a, 1]"},
    {"id", "[123e4567-e89b-12d3-a456-426614174000]", "['', '123']"},
    {"probes", "[[], [10.0.0.1]]", "[['::1'], [10.0.0], ['']]"},
    {"built", "['2024-02-29']", "['2023-02-29', today]"},
    {"host", "[a.org]", "[a.com, A.org, '']"},
    {"power", "[1000m, 2Ki, 3, '0.50', '1e3']", "[much, 1.5, '', true]"},
    {"port", "[0, 80, http, '']", "[1.5, 3000000000, true, {}]"},
    {"soak", "[90m, 1h30m0s, '0']", "[3d, 5, '']"},
    {"lit", "['2024-05-06T07:08:09Z', '2024-05-06T07:08:09.25+02:00', null]",
     "[today, '2024-05-06', 0, '']"},
    {"notes", "[{}, {a: [null, {b: null}]}, [], text, 9007199254740993]", "[null]"},
    {"survey", "[{}, {a: [1, {b: null}], c: 1.5}]", "[[], 1]"},
    {"spyholes", "[0, 3]", "[4, a, {value: 1}]"},
    {"seal", "['AAE=', YWJj]", "['', 'A', '!!!!', 1]"},
    {"robot",
     "[{}, {metadata: {labels: {a: b}, annotations: {}, creationTimestamp: null, odd: 1}},"
     " {metadata: {name: Not_A_Name, labels: {'-': '-'}}, spec: {containers: []}},"
     " {spec: {containers: [{name: c, ports: [{containerPort: 80}], args: [], stdin: false,"
     " resources: {limits: {cpu: 0500m}}, readinessProbe: {httpGet: {port: 80}}}]}}]",
     "[{spec: {}}, {spec: {containers: [{}]}}, {metadata: {labels: {a: 1}}},"
     " {spec: {containers: [{name: c}, {name: c}]}},"
     " {spec: {containers: [{name: c, imagePullPolicy: Maybe}]}}]"},
    {"chimney", "[{}, {height: 0, capped: false}, {height: 20, brick: red}]",
     "[{brick: ''}, {height: 21}, {capped: 1}]"},
    {"owner", "[null, '', ann]", "[1]"},
    {"stage", "[Cold]", "[Hot]"},
    {"unknown", "[1, {a: b}]", "[null]"},
};

inline constexpr KilnField kKilnStatusFields[] = {
    {"burners", "[0, 3]", "[-1, a, 3000000000]"},
    {"selector", "['', a=b]", "[1]"},
    {"phase", "[Cold, Hot, null]", "['', Warm]"},
    {"cracks", "[0, 2]", "[1]"},
    {"conditions",
     "[[], [{type: Hot, status: 'True', reason: '', message: '',"
     " lastTransitionTime: '2024-05-06T07:08:09Z', observedGeneration: 0}]]",
     "[[{type: Hot}], [{type: Hot, status: a, reason: b, message: c, lastTransitionTime: null}]]"},
};

class RandomKilns {
 public:
  explicit RandomKilns(std::uint64_t seed) : random_(seed) {}

  bool OneIn(std::size_t count) { return Below(count) == 0; }

  Value Spec(int foul) {
    Value spec = Value::Map{{"potter", "ann"}};
    Fill(kKilnSpecFields, 10, foul, spec);
    return spec;
  }
  Value Status(int foul) { return Edited(kKilnStatusFields, Value::Map(), foul); }

  // With one or two fields set anew, and perhaps one gone.
  Value Edited(std::span<const KilnField> fields, Value part, int foul) {
    if (OneIn(3)) part.mutable_map().Erase(fields[Below(fields.size())].name);
    Fill(fields, 2, foul, part);
    return part;
  }

  // How many fields of a write are to be wrong.
  int Foul() { return OneIn(2) ? 0 : OneIn(4) ? 2 : 1; }

 private:
  std::size_t Below(std::size_t count) { return random_() % count; }

  void Fill(std::span<const KilnField> fields, int fair, int foul, Value& part) {
    for (int i = 0; i < fair + foul; ++i) {
      const KilnField& field = fields[Below(fields.size())];
      const Value choices = Yaml(i < fair ? field.fair : field.foul);
      part.Ensure(field.name) = choices.as_array()[Below(choices.as_array().size())];
    }
  }

  std::mt19937_64 random_;
};

}  // namespace keelson::test
