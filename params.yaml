# A null falls back to the corpus's recipe (pipeline/recipes.yaml), then to the system's default.
# "GRUs" are agents, nakayama, aligned_nmt and neighbor_nmt; "osu" is osu_text and osu_image.

# scenes, multi30k, multi30k-task2, multi30k-words, multi30k-stair, coco-stair, bergsma500,
# flickr8k-cn or own
corpus: scenes
languages: null  # two or more, such as [en, fr]
# Also: neighbor_nmt, nakayama, osu_text, osu_image, transformer
systems: [nearest_neighbor, agents, aligned_nmt, lexicon, roundtrip]
seed: 0  # for the image partitions, the initial weights and the batch order
metrics: null  # a subset of [bleu, chrf, ter, meteor_nltk]

data:
  mirror: null  # a directory or a base URL with copies of the downloads
  captions: null  # own: caption tables (CSV, TSV, XLSX, JSON, Parquet, COCO), one file or a list
  images: null  # own: a directory, zip or tar of images
  features: null  # own: precomputed features instead of images, as Parquet or .npz
  pictures: null  # Multi30k: flickr8k, flickr30k or wmt. bergsma500: authors, for their features
  task2_captions: false  # multi30k: also train on the Task 2 captions of each partition
  retokenize: false  # tokenize STAIR's captions with fugashi instead of using its tokens
  shuffle_pictures: false  # an ablation: give each training caption a mismatched image
  tests: null  # extra test sets: tables with a column for each language, or [x.en, x.de]
  # Only lexicon and roundtrip use the next four keys. See docs/evidence.md.
  disjoint: null  # true: each image's captions train one language. null: false only for own
  parallel: null  # sentence pairs to train on, in the forms of tests
  glossary: null  # tables of terms with a column for each language, or an edited dictionary export
  monolingual: null  # text to train on, one sentence a line, such as [news.en.txt, news.de.txt]

features:
  backbone: resnet50.tv_in1k  # a timm model name
  size: null  # the side of the input crop, in pixels. null: the backbone's own, or 224 for DINOv2

workers:  # distribute feature extraction and training. Changing these reruns neither
  processes: 1  # on each machine: one for each GPU
  machines: 1  # that share this directory
  address: null  # for several machines: the host:port of the first

model:
  pretrained: false  # agents: initialize from trained captioning models
  freeze: speaker  # agents, if pretrained: freeze speaker, both (image encoder too) or none
  community: null  # agents, with three languages or more: disjoint, single, fair or full
  share_encoder: null  # agents: false gives speaker and listener an image encoder each
  messages: null  # agents: teacher_forced or free_running
  estimator: null  # agents: the speaker's gradient estimator, gumbel or reinforce
  temperature: null  # agents: of the Gumbel-softmax
  candidates: null  # agents, nakayama: K, the number of candidate images for the listener
  listener_loss: null  # agents, nakayama: equation1, mse or ranking
  ways: null  # nakayama: 2, or 3 for an encoder of the target language too
  decode_from: null  # nakayama: train the decoder on images, descriptions or both
  alignment: null  # nakayama: the weight of the listener loss
  similarity: null  # nearest_neighbor on words: cnn_avgmax, cnn_maxmax, cnn_mean or cnn_max
  sources: null  # osu, transformer: translate only from these languages, such as [en]
  embedding: null  # GRUs, osu: the word embedding dimension
  hidden: null  # GRUs, osu: the hidden state dimension
  merges: null  # GRUs, transformer: the number of BPE merges
  whole_words: null  # GRUs: languages that are not segmented with BPE
  min_count: null  # GRUs, roundtrip: the minimum frequency of a vocabulary token
  lexicon_rounds: null  # lexicon, roundtrip: the number of lexicon induction iterations
  width: null  # roundtrip, transformer: the model dimension
  layers: null  # roundtrip, transformer: the number of layers in the encoder and in the decoder

train:
  epochs: null  # the maximum number of epochs
  epoch_steps: null  # an epoch ends after one pass over the data or this many steps
  patience: null  # early stopping: stop after this many epochs without improvement
  batch_size: null  # captions per step
  lr: null  # the learning rate
  dropout: null  # the dropout probability
  choose_by: null  # bleu on parallel validation captions, or round_trip, which needs none
  pictured_only: null  # osu, transformer: exclude the pairs that have no image
  averaged: null  # transformer: the number of epoch checkpoints to average
  optimizer: null  # transformer: adamw or muon, for the hidden matrices
  consistency_weight: null  # transformer: the weight of the SimCut loss; 0 is off, 3 is published
  bidirectional_fraction: null  # transformer: the initial fraction of epochs on both directions
  dictionary_epochs: null  # roundtrip: initial epochs on word-by-word dictionary translations
  quotes: null  # roundtrip: the fraction of training pairs that are mined pairs
  retelling_epochs: null  # roundtrip: final epochs whose target is any caption of the same image
  word_dropout: null  # roundtrip, transformer: the probability of dropping a token in training

search:  # tuned on the validation set after training. Changing these retrains nothing
  beams: null  # beam sizes to choose from on the validation set, such as [1, 2, 5]
  rewards: null  # length rewards to choose from
  coverage: null  # roundtrip: the penalty for an untranslated source word
  normalize: null  # the length penalty: a score is divided by the length to this power

overrides: {}  # the keys of model, train and search for one system: {agents: {epochs: 5}}
