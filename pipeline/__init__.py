"""The stages of dvc.yaml. Each reads its plan and inputs, calls the library and writes outputs."""
