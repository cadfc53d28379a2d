"""--stateful and --transform: tensors that the IR keeps from one inference to the next."""
