#include "environment/requirements_file.h"

#include <gmock/gmock.h>

#include "test_folder.h"

namespace sok::python {
namespace {

std::string as_utf16(const std::string& ascii) {
  std::string bytes = "\xff\xfe";
  for (const char c : ascii) bytes += {c, '\0'};
  return bytes;
}

std::string refusal_of(const std::string& text) {
  const TestFolder here({{"given.txt", text}, {"other.yml", "dependencies:\n"}});
  return error_from([&] { check_not_condas(here.path / "given.txt"); });
}

TEST(RequirementsFile, CondasAreKnownByTheirContent) {
  for (const std::string& text :
       Strings{"name: a\r\ndependencies:  # all\r\n- numpy\r\n", "channels: [conda-forge]",
               "\uFEFFdependencies:", as_utf16("dependencies:\r\n"), "-r other.yml"})
    EXPECT_THAT(refusal_of(text), testing::HasSubstr("is a conda environment file")) << text;
  for (const char* text : {"# a\n@EXPLICIT\n", "_openmp_mutex=4.5=2_gnu", "six=1.17.0=pypi_0",
                           "numpy  2.2.6  py312h7_0  conda-forge"})
    EXPECT_THAT(refusal_of(text), testing::HasSubstr("is a conda package list")) << text;
}

TEST(RequirementsFile, PipsAreLeftToUv) {
  for (const char* text : {"", "numpy==2.2.6", "numpy == 2.2.6", "numpy===2", "numpy>=1,<=2", "numpy=1.2",
                           "a==1 ; os_name=='nt'", "# $ conda create --name <env> --file <this file>\nsix",
                           "dependencies = [\"six\"]", "-r given.txt\n-r ./given.txt",
                           "six  # dependencies:", "a @ https://example.invalid/a.tar.bz2"})
    EXPECT_EQ(refusal_of(text), "") << text;
}

TEST(RequirementsFile, OneHashAnywhereCounts) {
  const auto has_hashes = [](const std::string& text) {
    const TestFolder here({{"given.txt", text},
                           {"d/plain.txt", "six\n"},
                           {"d/outer.txt", "toolz\n--constraint=inner.txt\n"},
                           {"d/inner.txt", as_utf16("six==1 \\\r\n\t--hash=sha256:0\r\n")}});
    return may_have_hashes(here.path / "given.txt");
  };
  EXPECT_FALSE(has_hashes("six  # without --hash\n-r d/plain.txt\n-rgiven.txt"));
  EXPECT_TRUE(has_hashes("toolz\nsix==1 --hash sha256:0"));
  EXPECT_TRUE(has_hashes("-r d/outer.txt"));
  EXPECT_TRUE(has_hashes("-r https://example.invalid/pins.txt"));
}

}  // namespace
}  // namespace sok::python
