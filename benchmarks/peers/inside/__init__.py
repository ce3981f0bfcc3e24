"""What runs in the tools' own processes, where neither the tests nor scipy can be imported."""
