find_package(nlohmann_json REQUIRED)

regproof_layer(campaign FOLDERS . LAYERS harness reduce io LIBRARIES nlohmann_json::nlohmann_json UNGUIDED)
