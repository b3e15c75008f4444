#include "scenarios/formats/editor.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "scenarios/formats/document.hpp"
#include "scenarios/formats/drafts.hpp"
#include "tests/support/program.hpp"

namespace spotsim::test {
namespace {

std::string edited(const std::string& text, const std::string& path, const Json& value) {
  Editor editor(text);
  editor.set(split(path, '/'), value);
  return editor.text();
}

TEST(Editor, ReplacesAValueAndKeepsItsQuotesAndComment) {
  EXPECT_EQ(edited("# 야간\r\na: 8  # why\r\nb: x\r\n", "a", 4),
            "# 야간\r\na: 4  # why\r\nb: x\r\n");
  EXPECT_EQ(edited("a: 'ON_DEMAND'", "a", "SPOT"), "a: 'SPOT'");
  EXPECT_EQ(edited(R"({"é\ud83d\ude00": 1, /* n */ "A": "8"})", "a", 4),
            R"({"é\ud83d\ude00": 1, /* n */ "A": "4"})");
}

TEST(Editor, AddsInTheStyleOfTheNeighbours) {
  EXPECT_EQ(edited("a:\n    b: 1  # one\n# next\nc: 2", "a/d/e", "true"),
            "a:\n    b: 1  # one\n    d:\n        e: \"true\"\n# next\nc: 2");
  EXPECT_EQ(edited("a: {b: {}}  # why\n", "a/b/c/d/e", 1),
            "a:  # why\n  b:\n    c:\n      d:\n        e: 1\n");
  EXPECT_EQ(edited("a: {b: 1}\n", "a/c", "${var.x}"), "a: {b: 1, c: \"${var.x}\"}\n");
  EXPECT_EQ(edited("{\n\t\"a\": 1,\n\t\"z\": 2\n}", "b/c", 3),
            "{\n\t\"a\": 1,\n\t\"b\": {\n\t\t\"c\": 3\n\t},\n\t\"z\": 2\n}");
  EXPECT_EQ(edited("a:\n- b: 1\n", "a/1", {{"b", 2}, {"c", 3}}), "a:\n- b: 1\n- b: 2\n  c: 3\n");
}

TEST(Editor, ErasesAKeyButNotItsComments) {
  EXPECT_EQ(edited("a: 1\nb:  # why\n  c: 2  # two\nd: 3\n", "b", nullptr),
            "a: 1\n# two\n# why\nd: 3\n");
  EXPECT_EQ(edited("{\n  \"a\": 1,\n  \"b\": 2\n}", "b", nullptr), "{\n  \"a\": 1\n}");
}

TEST(Editor, ErasesAListsItemWithItsDash) {
  EXPECT_EQ(edited("a:\n  - k: 1\n    v: 2\n  - k: 3\nb: 4\n", "a/0", nullptr),
            "a:\n  - k: 3\nb: 4\n");
  EXPECT_EQ(edited("a:\n- 1\n- 2\n", "a/1", nullptr), "a:\n- 1\n");
  EXPECT_EQ(edited("a:\n- 1\n", "a/0", nullptr), "a:\n []\n");
}

TEST(Editor, OverridesAnAliasWhereItIsUsed) {
  EXPECT_EQ(
      edited("a: &x\n  n: 1\n  m: {v: 1.10}\nb: *x  # same\n", "b/m/w", 2),
      "a: &x\n  n: 1\n  m: {v: 1.10}\nb:  # same\n  <<: *x\n  m:\n    v: \"1.10\"\n    w: 2\n");
}

const Words kSamples = {R"(# top
base: &base   # shared
  size: &n 8
  deep: &deep {a: 1, b: [x, y]}
  text: |
    two # lines
    here
jobs:
  - &first
    key: one   # first
    cluster: *base
  - <<: *first
    key: 둘
    cluster:
      <<: [*base, {other: 1}]
      size: 2
  - {key: three, cluster: {<<: *base}, size: *n, deep: *deep}
  - *first
empty:
last: {
  a: 1,   # flow
  b: 2,
}
)",
                        R"({
  "a": {"b": 1, "c": {}},  // note
  "jobs": [
    {
      "key": "보험",
      "cluster": {
        "size": 8
      }
    }
  ],
  "z": {
    "y": 1, "x": 2 }
})",
                        R"(resources:
  jobs:
    one:
      name: 하나   # first
      tasks:
        - key: a
          cluster:
            size: 8
            conf: {a: 1, b: "x"}  # flow
        - key: b
          note: |
            two lines
            here

    # between
    two:
      cluster:
        size: 2
targets: {dev: {mode: x}}
)"};

// To a key of a mapping, which need not have it.
Words drawn_path(const Json& document, std::mt19937& random) {
  Words path;
  const Json* at = &document;
  while (at->is_structured() && !at->empty() && (at->is_array() || random() % 6 > 0)) {
    const std::size_t index = random() % at->size();
    const auto member = std::next(at->begin(), static_cast<std::ptrdiff_t>(index));
    if (at->is_array() && !member->is_object()) return path;
    path.push_back(at->is_array() ? std::to_string(index) : member.key());
    if (at->is_object() && random() % 4 == 0) return path;
    at = &*member;
  }
  if (at->is_object()) path.emplace_back("new");
  return path;
}

void apply(Json& document, const Words& path, const Json& value) {
  Json::json_pointer pointer;
  for (const std::string& step : path) pointer /= step;
  if (value.is_null()) {
    document[pointer.parent_pointer()].erase(path.back());
  } else {
    document[pointer] = value;
  }
}

std::string places_in(const Span& span) {
  std::string places = fmt::format("({} {} {}", span.begin, span.end, span.line);
  for (const Span* const member : span.members) {
    EXPECT_EQ(member->parent, &span);
    places += (member->key != nullptr ? places_in(*member->key) : "") + places_in(*member);
  }
  return places + ")";
}

TEST(Editor, AnySeriesOfEditsChangesOnlyWhatItNames) {
  const Json values = Json::parse(
      R"([null, null, 3, "SPOT", "no", "a: b", ["m5.large"], {"p": {"q": 1}, "r": [{"s": 1}]}])");
  for (unsigned seed = 0; seed < 900; ++seed) {
    std::mt19937 random(seed);
    const std::string& sample = kSamples[seed % kSamples.size()];
    Editor editor(sample);
    Json expected = parse_document(sample, "sample");
    for (int edit = 0; edit < 5 && expected.size() > 1; ++edit) {
      const Words path = drawn_path(expected, random);
      const Json& value = values[random() % values.size()];
      SCOPED_TRACE(Json(path).dump() + " = " + value.dump() + " in\n" + editor.text());
      if (value.is_null() && path.back() == "empty") continue;  // It has no value as it is.
      editor.set(path, value);
      apply(expected, path, value);
      ASSERT_EQ(Json::diff(expected, parse_document(editor.text(), "edited")), Json::array())
          << editor.text();
      ASSERT_EQ(places_in(editor.outline().root()), places_in(Outline(editor.text()).root()));
    }
  }
}

TEST(Drafts, ThousandsOfEditsMarkNoOtherLine) {
  constexpr int kJobs = 1500;
  std::string text;
  for (int job = 0; job < kJobs; ++job)
    text += "job" + std::to_string(job) + ":\n  workers: 4\n  kept: 1\n  retries: 0\n";
  const Scratch scratch;
  Drafts drafts;
  Editor& editor = drafts[scratch.write("jobs.yml", text)];
  for (int job = 0; job < kJobs; ++job) {
    for (const char* const key : {"workers", "retries"})
      editor.set({"job" + std::to_string(job), key}, 3);
  }
  const Words lines = split(drafts.unified_diff([](std::string_view) { return true; }), '\n');
  EXPECT_EQ(std::ranges::count(lines, "   kept: 1"), kJobs);
}

TEST(Drafts, GitAppliesTheDiffWhateverTheLineEndsAndTheName) {
  std::string middle;
  for (int line = 0; line < 9; ++line) middle += "k" + std::to_string(line) + ": 0\r\n";
  const Scratch scratch;
  Drafts drafts;
  Editor& editor = drafts[scratch.write("my 작업.yml",
                                        "\xef\xbb\xbf"
                                        "a: 1\r\n" +
                                            middle + "z: 1")];
  editor.set({"a"}, 2);
  editor.set({"w"}, 3);
  scratch.write("change.patch", drafts.unified_diff([](std::string_view) { return true; }));
  EXPECT_EQ(scratch.shell("git apply change.patch").status, 0);
  EXPECT_EQ(scratch.read("my 작업.yml"),
            "\xef\xbb\xbf"
            "a: 2\r\n" +
                middle + "z: 1\r\nw: 3");
}

}  // namespace
}  // namespace spotsim::test
