"""The page tools, saved routines and the agent, served over the Model Context Protocol."""
