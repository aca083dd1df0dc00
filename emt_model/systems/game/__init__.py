"""The referential game of Lee et al. (2018), and the models of Nakayama and Nishida (2017)."""
