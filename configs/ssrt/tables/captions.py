# Table 3b: COCO's captions take the place of the candidates, in testing too.
_base_ = "../ssrt_r50_8xb2-150e_vcoco.py"

model = dict(
    support_generator=dict(
        _delete_=True, type="mmhri.CaptionFeatures", sentences=dict(type="mmhri.CLIPSentences")
    )
)

captions = ["annotations/captions_train2014.json", "annotations/captions_val2014.json"]
train_dataloader = dict(dataset=dict(captions=captions))
val_dataloader = train_dataloader
test_dataloader = train_dataloader
