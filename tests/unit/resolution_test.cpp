#include "environment/resolution.h"

#include <gmock/gmock.h>

#include "environment/layer.h"
#include "environment/provision.h"
#include "scripted_installer.h"

namespace sok::python {
namespace {

class Resolving : public testing::Test {
 protected:
  static constexpr const char* kMac = "macosx_14_0_arm64";

  Resolving() {
    use_test_cache();
    // Answers are cached by all that a notebook and an image have, so this sets each test's apart.
    notebook.version = image.version = "3.12";
    image.distributions = {{"base", random_hex(8)}};
  }

  Distribution& in_notebook(const std::string& name, const std::string& platform,
                            const std::string& code = "mine") {
    return notebook.distributions.emplace_back(scripted::installed(
        site.path, {.name = name, .version = "1", .platforms = {platform}}, {{name + ".py", code}}));
  }

  void on_index(const std::string& name, const std::string& version, const std::string& code) {
    uv.index[name] = {{name, version}, {{name + ".py", code}}};
  }

  Resolution start() { return {notebook, image, {"3.12", "x86_64"}, uv, {}}; }

  // The version and the code of each package that has a layer.
  static FileTexts sent(const std::vector<Part>& parts) {
    FileTexts all;
    for (const auto& [name, version, layer] : parts) {
      if (layer.empty()) continue;
      const TestFolder folder;
      unpack(layer_file(layer), layer, folder.path, {});
      all[name] = version + " " + folder.read().at(name + ".py");
    }
    return all;
  }

  FileTexts sent_for(const Strings& names) {
    Resolution resolution = start();
    resolution.add(names);
    return sent(resolution.packages());
  }

  FileTexts sent_when_named(const Strings& specs) {
    Resolution resolution = start();
    resolution.add_by_user({.specs = specs, .occasion = random_hex(8)});
    return sent(resolution.packages());
  }

  const std::string long_code = std::string(2000, 'x');
  TestFolder site;
  Installation notebook;
  Installation image;
  scripted::ScriptedInstaller uv;
};

TEST_F(Resolving, WhatRunsOnThePodsIsCopiedAndNoIndexHearsOfIt) {
  in_notebook("app", "any").needs = {"fast", "base", "pyspark"};
  in_notebook("fast", "manylinux_2_17_x86_64");
  in_notebook("base", "any");
  in_notebook("unused", "any");
  EXPECT_EQ(sent_for({"app"}), (FileTexts{{"app", "1 mine"}, {"fast", "1 mine"}}));
  EXPECT_THAT(uv.asked_of_index, testing::IsEmpty());
}

TEST_F(Resolving, AnotherSystemsBuildIsFetchedAtItsVersionAndNeverBuilt) {
  in_notebook("mac", kMac, long_code);
  in_notebook("newer", "manylinux_2_39_x86_64", long_code);
  in_notebook("conda", "any").by_conda = true;
  for (const char* name : {"mac", "newer", "conda"}) on_index(name, "1", long_code);
  EXPECT_EQ(sent_for({"mac", "newer", "conda"}).size(), 3);
  EXPECT_THAT(uv.asked_of_index, testing::UnorderedElementsAre("mac", "newer", "conda"));
  EXPECT_THAT(uv.runs.at(0).constraints, testing::Contains("mac==1"));
  EXPECT_FALSE(uv.runs.at(0).may_build);
}

TEST_F(Resolving, AnImageWithAnotherPythonCountsForNothing) {
  in_notebook("base", "any");
  EXPECT_THAT(sent_for({"base"}), testing::IsEmpty());
  EXPECT_THAT(uv.runs, testing::IsEmpty());
  image.version = "3.10";
  EXPECT_EQ(sent_for({"base"}), (FileTexts{{"base", "1 mine"}}));
}

TEST_F(Resolving, APrivateBuildForAnotherSystemIsNotLookedUp) {
  in_notebook("acme", kMac).is_private = true;
  on_index("acme", "1", "a stranger's");
  EXPECT_THAT(error_from([&] { sent_for({"acme"}); }), testing::HasSubstr("give a wheel for Linux"));
  EXPECT_THAT(uv.asked_of_index, testing::IsEmpty());
}

TEST_F(Resolving, AStrangersPackageIsSentOnlyWhenItIsNamed) {
  in_notebook("acme-units", kMac);
  on_index("acme-units", "1", "theirs");
  on_index("acme-units-extra", "1", "");
  uv.index["acme-units-extra"].first.needs = {"acme-units"};
  EXPECT_THAT(error_from([&] { sent_for({"acme-units"}); }), testing::HasSubstr("has other code than yours"));
  EXPECT_THAT(error_from([&] { sent_when_named({"acme-units-extra"}); }),
              testing::HasSubstr("has other code"));
  EXPECT_EQ(sent_when_named({"acme.units==1"}), (FileTexts{{"acme-units", "1 theirs"}}));
}

TEST_F(Resolving, APackageThatCouldBeGuessedMustComeFromAPrivateIndex) {
  in_notebook("tiny", kMac);
  on_index("tiny", "1", "mine");
  EXPECT_THAT(error_from([&] { sent_for({"tiny"}); }), testing::HasSubstr("too little in it"));
  uv.index_is_pypi = false;
  EXPECT_EQ(sent_for({"tiny"}), (FileTexts{{"tiny", "1 mine"}}));
}

TEST_F(Resolving, TheUsersVersionWinsOverTheNotebooksAndStays) {
  in_notebook("lib", "any");
  in_notebook("app", "any").needs = {"lib"};
  on_index("lib", "2", "newer");
  uv.complaints = {"No solution found: you require lib==2 and lib==1"};
  Resolution resolution = start();
  resolution.add_by_user({{"lib==2"}});
  resolution.add({"app"});
  EXPECT_EQ(sent(resolution.packages()), (FileTexts{{"app", "1 mine"}, {"lib", "2 newer"}}));
  EXPECT_TRUE(uv.runs.at(0).may_build);
}

TEST_F(Resolving, NeitherTheImagesPackageNorAPrivateOneGivesWay) {
  in_notebook("acme", "any").is_private = true;
  uv.complaints = {"No solution found: base==9 and acme==9"};
  EXPECT_THAT(
      error_from([&] {
        sent_when_named({"base==9", "acme==9"});
      }),
      testing::AllOf(testing::HasSubstr("The image has base=="), testing::HasSubstr("Your acme came from")));
  EXPECT_EQ(uv.runs.size(), 1);
}

TEST_F(Resolving, TheNotebooksVersionsStandAgainstWhatAPackageDeclares) {
  in_notebook("app", "any").needs = {"lib"};
  in_notebook("lib", "any");
  uv.complaints = {"No solution found: something needs lib>=2"};
  EXPECT_EQ(sent_for({"app"}).at("lib"), "1 mine");
  EXPECT_THAT(uv.runs.at(1).overrides, testing::Contains(testing::StartsWith("lib @ ")));
}

TEST_F(Resolving, CondasPurePackageIsCopiedIfNoIndexHasIt) {
  in_notebook("only-conda", "any").by_conda = true;
  EXPECT_EQ(sent_for({"only-conda"}), (FileTexts{{"only-conda", "1 mine"}}));
}

TEST_F(Resolving, AFailureOfTheNetworkIsNotTriedAgain) {
  in_notebook("lib", "any");
  uv.complaints = {"Failed to fetch lib"};
  EXPECT_THAT(error_from([&] { sent_for({"lib"}); }), testing::HasSubstr("uv says:\nFailed to fetch lib"));
  EXPECT_EQ(uv.runs.size(), 1);
}

TEST_F(Resolving, AnAnswerIsRememberedForAsLongAsItsLayers) {
  on_index("lib", "1", random_hex(8));
  const auto resolve = [&] {
    Resolution resolution = start();
    resolution.add({"lib"});
    return resolution.packages();
  };
  const std::vector<Part> first = resolve();
  EXPECT_EQ(resolve(), first);
  EXPECT_EQ(uv.runs.size(), 1);
  std::filesystem::remove(layer_file(first.back().layer));
  EXPECT_EQ(resolve(), first);
  EXPECT_EQ(uv.runs.size(), 2);
}

TEST_F(Resolving, OnlyWhatAUdfMayDoWithoutIsLeftOut) {
  for (const std::string& name : pyspark_needs(false)) image.distributions.push_back({name, "1"});
  in_notebook("model", "any").holds = {"model.py"};
  in_notebook("plots", kMac).holds = {"plots.py"};
  const Pods pods{{"x86_64"}, image};
  const Provision provision = prepare(notebook, pods, {"3.12", {}, {"model.py"}, {"plots.py"}}, uv, {});
  EXPECT_EQ(sent(provision.manifest.by_machine.at("x86_64").packages), (FileTexts{{"model", "1 mine"}}));
  EXPECT_THAT(joined(provision.setbacks, "\n").text(), testing::StartsWith("UDFs do not get plots: "));
  EXPECT_THAT(error_from([&] {
                prepare(notebook, pods, {"3.12", {}, {"plots.py"}}, uv, {});
              }),
              testing::HasSubstr("there is no plots"));
}

}  // namespace
}  // namespace sok::python
