// A Bloom filter as a contender: c++ -O2 contender.cpp -o mine && experiments compare --contender mine=./mine
#include <cmath>
#include <fstream>
#include <iostream>
#include <regex>
#include <string>
#include <vector>

int main() {
    std::string job, key;
    std::getline(std::cin, job);
    auto field = [&](const std::string& name) {  // The object is flat, so this needs no JSON library.
        std::smatch found;
        std::regex_search(job, found, std::regex('"' + name + R"re(":(?:"([^"]*)"|([^,}]*)))re"));
        return found.str(1) + found.str(2);
    };
    double per_key = field("fpr").empty() ? std::stod(field("bits_per_key"))
                                          : -std::log(std::stod(field("fpr"))) / std::pow(std::log(2), 2);
    std::vector<bool> table(std::ceil(per_key * std::stod(field("n"))));
    long probes = std::max(1L, std::lround(per_key * std::log(2)));
    std::string seed = field("seed") + ' ';
    auto bit = [&](long probe) {
        return table[std::hash<std::string>()(seed + std::to_string(probe) + ' ' + key) % table.size()];
    };

    std::ifstream members(field("members")), queries(field("queries"));
    std::ofstream answers(field("answers"));
    while (std::getline(members, key))
        for (long probe = 0; probe < probes; probe++) bit(probe) = true;
    while (std::getline(queries, key)) {
        long probe = 0;
        while (probe < probes && bit(probe)) probe++;
        answers << (probe == probes);
    }
    std::cout << "{\"bits\": " << table.size() << "}\n";
}
